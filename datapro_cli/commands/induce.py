import itertools

import click

from datapro.wording import counted
from datapro_cli import options
from datapro_cli.output import Styled, report, say, warn
from datapro_cli.showing import SHOWN_VALUES, show_repair, values_line


@click.command()
@options.source_argument
@click.argument("inputs", metavar="EXAMPLES [PAGES]...", nargs=-1, type=click.Path(readable=False))
@click.option("--like", metavar="SOURCE", shell_complete=options.complete_source, help="Find that source's fields.")
@options.read_option
@options.common_options
def induce(name: str, inputs: tuple[str, ...], like: str | None, read: dict[str, str]) -> None:
    """Write a wrapper from a few example rows and their pages.

    PAGES are URLs, saved pages, folders, HAR or WARC files; without any, the source's own are used. With --like, give
    no examples: the fields of another source are found on the pages.

    \b
    Example:
      datapro induce shop examples.csv pages/
      datapro induce other-shop --like shop other-pages/
    """
    from datapro.jobs.induce import induce_from_examples, induce_like
    from datapro.jobs.run.outputs import read_file
    from datapro.records import cell_text

    if not (like or inputs):
        raise click.UsageError("Give a file of example rows, or --like SOURCE.")
    project = options.open_project(or_new=not like)
    source = options.with_reading(project.source_or_new(name), read)
    notes: list[str] = []
    if like:
        induced = induce_like(project, name, like, options.as_places(project, inputs))
    else:
        examples = read_file(source, inputs[0])
        notes += [f"{examples.origin}: {note}" for note in examples.notes]
        induced = induce_from_examples(project, name, examples.records, options.as_places(project, inputs[1:]))

    records = induced.batch.records
    found = f"{counted(len(records), 'row')} from {counted(len(induced.batch.pages), 'page')}"
    if induced.wrapper.link:
        found += f" and {counted(len(induced.batch.details), 'detail page')}"
    say(Styled(name), f": wrapper {induced.version} extracts {found}.")
    if induced.result:
        show_repair(induced.result, runners_up=False)
    elif rows := induced.wrapper.describe_rows():
        say("  Rows: ", rows)
    for field in () if induced.result else induced.wrapper.fields:
        say("  ", Styled(field), ": ", induced.wrapper.describe(field))
        say("    ", values_line(itertools.islice(filter(None, map(cell_text, records[field])), SHOWN_VALUES)))
    notes += induced.notes
    for note in notes:
        warn(note)
    say()
    if induced.has_baseline:
        say(f"Run it with: datapro run {name}")
    else:
        say(f"Some fields are guesses, so no baseline was learned. If the values are right: datapro learn {name}")
    report(
        {
            "source": name,
            "wrapper_version": induced.version,
            "wrapper": induced.wrapper.to_dict(),
            "rows": len(records),
            "has_baseline": induced.has_baseline,
            "notes": notes,
        }
    )
