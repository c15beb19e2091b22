import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from datapro.errors import DataProError
from datapro.wording import counted
from datapro_cli import options
from datapro_cli.output import Styled, report, say, say_table, wants_json
from datapro_cli.showing import warn_of

if TYPE_CHECKING:
    from datapro.sources.project import Project
    from datapro.urls.model import UrlModel

# A site has a dozen classes that matter, and a long tail of menu entries.
SHOWN_CLASSES = 15

_HUB_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    click.option("--start", multiple=True, metavar="URL", help="A hub: a list, a category or results."),
    click.option("--search", metavar="URL", help="A page with a search form, whose results are hubs."),
    click.option("--keyword", multiple=True, metavar="WORD", help="What to search for. Default: the site's own words."),
    click.option("--form", metavar="CSS", help="The form to submit. Default: the one that is plainly a search."),
    click.option("--field", metavar="NAME", help="The input to fill. Default: the form's search box."),
    click.option("--sitemap", multiple=True, metavar="URL", help="A sitemap, or a robots.txt that names some."),
    click.option("--saved", multiple=True, metavar="PLACE", help="Saved hub pages, or the file of `urls crawl -o`."),
    click.option("--saved-from", metavar="URL", help="The address of saved pages that do not state their own."),
    click.option("--max-hubs", type=click.IntRange(1), metavar="N", help="The most requests to make. Default: 100."),
)
output_option = click.option(
    "-o", "--output", "path", type=click.Path(dir_okay=False, path_type=Path), help="Also save it here, as JSON."
)


def hub_options(command: options.Command) -> options.Command:
    """Where the hubs are, as under `crawl:` in datapro.yaml. Read them with `_settings`."""
    for option in reversed(_HUB_OPTIONS):
        command = option(command)
    return command


@click.group()
def urls() -> None:
    """Learn the classes of a site's URLs, and tell a page's kind without downloading it.

    \b
    Example:
      datapro urls learn shop --search https://shop.example/ --like https://shop.example/item/12
      datapro urls classify shop https://shop.example/item/97
    """


@urls.command()
@options.source_argument
@hub_options
@output_option
@options.force_option
@options.common_options
def crawl(name: str, path: Path | None, force: bool, **given: Any) -> None:
    """Fetch a source's hubs and list them, without learning or storing anything.

    The options take the place of those under `crawl:` in datapro.yaml. With them, the source need not exist.

    \b
    Example:
      datapro urls crawl shop --search https://shop.example/ --keyword tea -o hubs.json
    """
    from datapro.documents import write_document
    from datapro.jobs.crawl.learn import gather_hubs
    from datapro.urls.parse import shown_url

    if path:
        options.refuse_to_overwrite(path, force=force)
    project = options.open_project(or_new=any(given.values()))
    found = gather_hubs(project, name, _settings(project, given))
    warn_of(found.notes)
    say_table(("Links", "Hub"), [(f"{len(hub.links):,}", shown_url(hub.url)) for hub in found.hubs])
    say()
    say(
        f"{counted(len(found.hubs), 'hub')} with {counted(len(found.links), 'distinct link')}, "
        f"from {counted(found.requests, 'request')}."
    )
    document = found.to_dict()
    if path:
        write_document(path, document)
        say(f"Wrote {path}. Learn from it with: datapro urls learn {name} --saved {path}")
    report({"source": name, "requests": found.requests, "hubs": document["hubs"], "notes": found.notes})


@urls.command()
@options.source_argument
@hub_options
@click.option("--like", multiple=True, metavar="URL", help="One of the pages that runs should fetch.")
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="NAME=URL",
    callback=options.as_pairs,
    help="Name a class, given by one of its URLs or by its prototype.",
)
@click.option("--apply", is_flag=True, help="If the wanted pages have moved, go on with the class that holds the data.")
@options.common_options
def learn(name: str, names: dict[str, str], apply: bool, **given: Any) -> None:
    """Crawl a source's hubs, and learn the classes of their links.

    The options are written under `crawl:` in datapro.yaml, and a source that is not there is added.

    \b
    Example:
      datapro urls learn shop --start https://shop.example/teas --name product=https://shop.example/item/12
    """
    from datapro.jobs.crawl.learn import learn_model, wanted_prototypes
    from datapro.jobs.reports.site import Reports

    project = options.open_project(or_new=any(given.values()))
    learned = learn_model(project, name, _settings(project, given), names=names, apply=apply)
    wanted = wanted_prototypes(project, name)
    warn_of(learned.notes)
    say(Styled(name), ": ", learned.summary)
    _say_classes(learned.model, wanted, more=f"datapro urls show {name} --all")
    say("Report: ", project.docs_link(Reports(project).write_urls(name)))
    if not wanted:
        say()
        say(f"To have runs fetch one class, give a page of it: datapro urls learn {name} --like URL")
    report(
        {
            "source": name,
            "summary": learned.summary,
            "classes": _classes_json(learned.model, wanted),
            "wanted_links": len(learned.wanted),
            "notes": learned.notes,
        }
    )


@urls.command()
@options.source_argument
@click.option("--all", "in_full", is_flag=True, help=f"Every class, not only the {SHOWN_CLASSES} largest.")
@click.option("--features", is_flag=True, help="The statistics, histogram and prefix tree of F_X.")
@click.option(
    "--regex",
    multiple=True,
    metavar="CLASS",
    help="Print an expression for Scrapy's LinkExtractor. Give a name, a prototype or a URL.",
)
@click.option(
    "--svg",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Draw histogram.svg and tree.svg in this folder.",
)
@output_option
@options.force_option
@options.common_options
def show(
    name: str, in_full: bool, features: bool, regex: tuple[str, ...], svg: Path | None, path: Path | None, force: bool
) -> None:
    """Show the classes of a source, or of a saved model's .json file.

    \b
    Example:
      datapro urls show shop --regex product
    """
    from datapro.files import write_text
    from datapro.urls.display import pictures, tables

    model, wanted = _open_model(name)
    expression = model.regex(*regex) if regex else None
    drawn = {svg / "histogram.svg": pictures.histogram_svg, svg / "tree.svg": pictures.tree_svg} if svg else {}
    files = [*drawn, *([path] if path else [])]
    for file in files:
        options.refuse_to_overwrite(file, force=force)
    for file, draw in drawn.items():
        write_text(file, draw(model))
    if path:
        model.save(path)
    if expression and not wants_json():
        click.echo(expression)  # it holds only printable text, and masking would change what it matches
    for table in (tables.statistics_table, tables.histogram_table, tables.tree_table) if features else ():
        say_table(*table(model))
        say()
    if not (expression or features or files):
        _say_classes(model, wanted, more=None if in_full else f"datapro urls show {name} --all")
    if files and not expression:
        say(f"Wrote {', '.join(map(str, files))}.")
    report(
        {
            "source": name,
            "classes": _classes_json(model, wanted),
            "features": model.to_dict()["features"] if features else None,
            "regex": expression,
            "files": files,
        }
    )


@urls.command()
@options.source_argument
@click.argument("links", metavar="[URLS]...", nargs=-1)
@click.option("--base", metavar="URL", help="The page that relative links are from.")
@click.option("--only", multiple=True, metavar="CLASS", help="Print only the URLs of this class, and nothing else.")
@options.common_options
def classify(name: str, links: tuple[str, ...], base: str | None, only: tuple[str, ...]) -> None:
    """Print the class of each URL, without requesting it.

    Without URLs, read one from each line of standard input. SOURCE may also be a saved model's .json file.

    \b
    Example:
      datapro urls classify shop --only product < links.txt
    """
    from datapro.urls.parse import absolute, shown_url

    if base and not absolute(base):
        raise DataProError(f"--base {base!r} is no web address. Give one that starts with http:// or https://.")
    model, _ = _open_model(name)
    kept = {model.find_class(which) for which in only}
    rows = []
    for link in _read_links(links):
        prototype = model.classify(link, base=base)
        if only and prototype not in kept:
            continue
        url, label = shown_url(absolute(link, base) or link), model.name_of(link, base=base)
        if wants_json():
            rows.append({"url": url, "prototype": prototype, "name": label})
        else:
            say(url if only else f"{label or prototype or '-'}  {url}")
    report({"source": name, "urls": rows})


def _read_links(given: Sequence[str]) -> Iterable[str]:
    if given and list(given) != ["-"]:
        return given
    if not given and sys.stdin.isatty():
        raise DataProError("There is nothing to classify. Give URLs as arguments, or pipe them in, one on each line.")
    lines = (line.decode("utf-8-sig", errors="replace").strip() for line in sys.stdin.buffer)
    return filter(None, lines)


def _settings(project: "Project", given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as datapro.yaml would have them."""
    given = given | {"saved": [project.relative(Path(place)) for place in given["saved"]]}
    set_ones = {name: list(value) if isinstance(value, tuple) else value for name, value in given.items() if value}
    in_search = {"search": "page", "keyword": "keywords", "form": "form", "field": "field"}
    search = {setting: set_ones.pop(option) for option, setting in in_search.items() if option in set_ones}
    return ({"search": search} if search else {}) | set_ones


def _open_model(name: str) -> tuple["UrlModel", list[str]]:
    """The model, and the prototypes of the classes that runs fetch. No source's name has a dot."""
    from datapro.urls.model import UrlModel

    if name.lower().endswith(".json"):
        return UrlModel.load(name), []
    from datapro.jobs.crawl.learn import load_model, wanted_prototypes

    project = options.open_project()
    project.source(name)
    if (model := load_model(project, name)) is None:
        raise DataProError(f"{name} has no URL classes yet. Learn them with `datapro urls learn {name}`.")
    return model, wanted_prototypes(project, name)


def _say_classes(model: "UrlModel", wanted: Sequence[str], *, more: str | None) -> None:
    """With `more`, the command that lists them all, small classes are left out unless they are named or wanted."""
    classes = _classes_json(model, wanted)
    listed = [
        (f"{one['links']:,}", f"{one['hubs']:,}", "fetched" * one["wanted"], one["name"] or "", one["prototype"])
        for rank, one in enumerate(classes)
        if not more or rank < SHOWN_CLASSES or one["name"] or one["wanted"]
    ]
    header = ("Links", "Hubs", "Runs", "Name", "Prototype")
    filled = [n for n in range(len(header)) if any(row[n] for row in listed)]
    say_table([header[n] for n in filled], [[row[n] for n in filled] for row in listed])
    if len(listed) < len(classes):
        say(f"And {len(classes) - len(listed):,} more: {more}")


def _classes_json(model: "UrlModel", wanted: Sequence[str]) -> list[dict[str, Any]]:
    return [entry | {"wanted": entry["prototype"] in wanted} for entry in model.to_dict()["classes"]]
