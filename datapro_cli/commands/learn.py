import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from datapro_cli import options
from datapro_cli.output import Styled, report, say, say_lines, warn
from datapro_cli.showing import warn_of

if TYPE_CHECKING:
    from datapro.sources.project import Project


@click.command()
@options.source_argument
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True, readable=False))
@click.option("--key", multiple=True, metavar="FIELD", help="A field that identifies a row.")
@click.option(
    "--mode", type=click.Choice(["snapshot", "incremental"]), help="Whether a run holds all rows or new ones."
)
@click.option("--pages", multiple=True, metavar="PLACE", help="A URL or folder with the pages, for repair.")
@click.option("--keep-unlike", is_flag=True, help="Also learn from files that are unlike the rest.")
@click.option(
    "--baseline-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the baseline in this file from now on, for you to commit.",
)
@options.git_options
@options.read_option
@options.common_options
def learn(
    name: str,
    files: tuple[str, ...],
    key: tuple[str, ...],
    mode: str | None,
    pages: tuple[str, ...],
    keep_unlike: bool,
    baseline_file: Path | None,
    git: bool,
    last: int | None,
    read: dict[str, str],
) -> None:
    """Learn a source's baseline from good output.

    Each file is one good run, and - is standard input. Without files, learn from what the source gives now. A new
    source is added to datapro.yaml, with the options given here.

    \b
    Example:
      datapro learn shop exports/*.jsonl --key sku
      datapro learn shop data.json --git --baseline-file baselines/shop.json
    """
    from datapro.jobs.learn import learn_source
    from datapro.jobs.run.outputs import read_files
    from datapro.verification.profile import Profile

    project = options.open_project(or_new=bool(files))
    source = options.with_reading(project.source_or_new(name), read, has_files=bool(files))
    past = options.past_runs(project, source, files, git=git, last=last)
    if baseline_file and baseline_file.exists():
        Profile.load(baseline_file)  # any other file is refused, before datapro.yaml names it
    own_file = project.relative(Path(files[0])) if past and files else _pattern(project, files)
    given: dict[str, Any] = {
        "file": own_file if name not in project.config.sources else None,
        "read": source.read.model_dump(mode="json", exclude_unset=True) if read else None,
        "pages": options.as_places(project, pages) if pages else None,
        "key": list(key),
        "mode": mode,
        "baseline_file": baseline_file and project.relative(baseline_file),
    }
    settings = {setting: value for setting, value in given.items() if value}
    batches = past.batches if past else read_files(source, files)
    learned = learn_source(project, name, batches, settings=settings, keep_unlike=keep_unlike)
    notes = [*(past.notes if past else ()), *learned.notes]

    for origin, verdict in learned.left_out.items():
        warn(f"{origin} is unlike the rest, and was left out (--keep-unlike keeps it). {verdict.summary}")
    warn_of(notes)
    say(Styled(name), ": ", str(learned.profile).partition("\n")[0])
    say_lines(str(learned.profile).partition("\n")[2])
    say()
    say(f"Saved as baseline {learned.version}. Check the next run with: datapro check {name} FILE")
    if written := project.source(name).baseline_file:
        say(f"Commit {written} and datapro.yaml, so that a fresh clone can check. The baseline quotes scraped values.")
    report(
        {
            "source": name,
            "baseline_version": learned.version,
            "summary": learned.summary,
            "fields": {field: {"kind": column.kind} for field, column in learned.profile.columns.items()},
            "left_out": {origin: verdict.summary for origin, verdict in learned.left_out.items()},
            "notes": notes,
        }
    )


def _pattern(project: "Project", files: Sequence[str]) -> str | None:
    """Where later runs will probably be: the files' common path, with * for the dates and numbers in their names."""
    paths = [Path(file) for file in files]
    if not paths or not all(path.is_file() for path in paths) or any(file.startswith("/dev/") for file in files):
        return None
    if len({path.resolve().parent for path in paths}) > 1:
        return None
    endings = [re.split(r"(\.[a-z]+(?:\.gz)?)$", path.name, flags=re.IGNORECASE) for path in paths]
    stems, suffixes = {parts[0] for parts in endings}, {"".join(parts[1:]) for parts in endings}
    start = re.split(r"\d", os.path.commonprefix(list(stems)))[0]  # noqa: RUF071 (names, not paths)
    if len(suffixes) > 1:
        return None
    if stems == {start}:
        return project.relative(paths[0])
    folder = Path(glob.escape(project.relative(paths[0].resolve().parent)))
    return (folder / f"{glob.escape(start)}*{suffixes.pop()}").as_posix()
