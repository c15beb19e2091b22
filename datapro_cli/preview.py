"""The rows of a repair that waits, beside the last good ones."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from datapro.sampling import shared_start
from datapro.wording import counted, listed, shortened
from datapro_cli.output import Part, Styled, say, say_table
from datapro_cli.rows import CELL_WIDTH, diff_json, say_rest
from datapro_cli.showing import SHOWN_FIELDS, moment

if TYPE_CHECKING:
    from datapro.jobs.repair.preview import RepairPreview
    from datapro.maintenance.result import RepairResult
    from datapro.verification.diff import Diff

_SAMPLE = 3  # of the new and of the unchanged items; a mistake shows in the changed ones


def show_preview(preview: "RepairPreview", result: "RepairResult", limit: int | None) -> None:
    diff, good = preview.diff, preview.good
    title = f"Run {preview.held.id} with this repair" if preview.held else "The pages with this repair"
    say(Styled(title), ": ", counted(diff.new.rows, "row"), ".")
    if preview.verdict is not None:
        say("  ", Styled(preview.verdict.summary, preview.verdict.status))
    if good is None:
        say("  No good run's rows are kept to compare them with.")
    else:
        counts = [f"{len(diff.after):,} changed"] * bool(diff.key)
        counts += [f"{diff.unchanged:,} the same", f"{len(diff.added):,} new"]
        counts += [f"{len(diff.removed):,} gone"] * bool(preview.held)  # other pages may be only some of the site's
        say(f"  Beside the last good run ({good.id}, {moment(good.at)}): {', '.join(counts)}.")
        if not diff.key:
            say("  There is no key to know items by, so a changed one counts as new.")
    if diff.lost_fields:
        say(f"  These rows lack {listed(diff.lost_fields, SHOWN_FIELDS)}.")
    mended = [name for name, field in result.fields.items() if field.status != "kept"]
    names = dict.fromkeys([*diff.key, *diff.changes_by_field(), *mended, *diff.new.columns])
    header = list(filter(diff.new.has, names))[:SHOWN_FIELDS]
    if lines := list(_lines(diff, header, limit)):
        say_table(("Item", *header), lines, indent="  ")
        say_rest(diff.new.rows - len(lines), indent="  ")


def _lines(diff: "Diff", header: list[str], limit: int | None) -> Iterator[list[Part]]:
    diff = diff.most_changed_first()
    for item, row in zip(diff.changed_items(limit), diff.new.records(diff.after[:limit], header), strict=True):
        changes = {name: Styled(" → ".join(_apart(*texts)), "warning") for name, texts in item.fields.items()}
        yield ["changed", *(changes.get(name) or shortened(row[name], CELL_WIDTH) for name in header)]
    for label, rows in (("same", diff.same), ("new", diff.added)):
        for row in diff.new.records(rows[: limit and min(limit, _SAMPLE)], header):
            yield [label, *(shortened(row[name], CELL_WIDTH) for name in header)]


def _apart(old: str, new: str) -> list[str]:
    """Two texts cut to the width of a cell, so that they still differ."""
    cut = [shortened(text, CELL_WIDTH) or "blank" for text in (old, new)]
    if cut[0] != cut[1]:
        return cut
    start = max(0, shared_start([old, new]) - CELL_WIDTH // 3)
    return [f"…{text[start : start + CELL_WIDTH - 2]}…" for text in (old, new)]


def preview_json(preview: "RepairPreview") -> dict[str, Any]:
    return {
        "held_run": preview.held.id if preview.held else None,
        "status": preview.verdict.status if preview.verdict is not None else None,
        "good_run": preview.good.id if preview.good else None,
        "rows": preview.diff.new.rows,
        **diff_json(preview.diff.most_changed_first()),
    }
