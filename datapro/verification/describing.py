"""A field's profile in words."""

from datapro.verification.aspects import UNSEEN
from datapro.verification.fields import FieldProfile
from datapro.verification.shifts import ranked_options
from datapro.verification.wording import EXAMPLES, listed, number, percent, quoted, shortened


def describe_field(field: FieldProfile) -> tuple[str, list[str]]:
    """A summary of the field, and lines with its notations or patterns and some examples."""
    if field.kind == "empty":
        return "always blank", []
    blank = f"{percent(field.blank_share)} blank" if field.blank_share else "never blank"
    summary = f"{'list of ' * field.is_list}{field.kind}, {blank}"
    lines = []
    for aspect, label in (("notation", "as:"), ("link", "as:"), ("value", "one of:")):
        options = ranked_options([run.tallies[aspect] for run in field.history if aspect in run.tallies])
        if shown := [f"{option} {percent(share)}" for option, share in options if option != UNSEEN]:
            lines.append(f"{label:7} {listed(shown, 5)}")
    if sizes := [run.sizes for run in field.history if run.sizes]:
        low, high = min(size.low for size in sizes), max(size.high for size in sizes)
        lines.append(f"size:   mostly {number(10**low)} to {number(10**high)}")
    if field.format.patterns and field.kind != "category":
        lines += str(field.format.patterns).splitlines()[:2] + str(field.prototype).splitlines()[2:]
    if field.kind != "category":
        lines.append(f"like:   {', '.join(quoted(shortened(text, 40)) for text in list(field.sample)[:EXAMPLES])}")
    return summary, lines
