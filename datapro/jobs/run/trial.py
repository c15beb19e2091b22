"""What the known items have against the rows of a repair that no run has confirmed yet.

The check lets prices rise, and needs some runs before it knows which fields stand still. Just after the rules were
changed, the rules are the likelier cause, so their rows are held to the proof's stricter test.
"""

from collections.abc import Iterable, Iterator

from datapro.maintenance.prove import MOST_CHANGED, is_untold, risen_items, upset_items
from datapro.verification.baseline.changes import Change, Mask
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.row_rules import AtPositions
from datapro.verification.runs import Run

CODE = "items_changed"


def check_known_items(profile: Profile, run: Run, fields: Iterable[str]) -> Iterator[Finding]:
    changes = profile.whole.items.changes(run.table.renamed(profile.fields))
    for change in (changes[name] for name in fields if name in changes and name in profile.columns):
        # A new platform gives every item a new address.
        may_all_change = is_untold(profile, change.name) or profile.columns[change.name].kind == "url"
        if (risen := risen_items(profile, change)) is not None:
            yield _finding(profile, change, risen, "have a higher amount than they had")
        elif not may_all_change and (upset := upset_items(profile, change, MOST_CHANGED)) is not None:
            yield _finding(profile, change, upset, "do not keep their value")


def _finding(profile: Profile, change: Change, at_fault: Mask, what: str) -> Finding:
    found = f"{at_fault.sum():,} of {change.known:,} known items {what}"
    examples, rows = change.examples(at_fault, profile.whole.items.key), sorted(change.rows[at_fault].tolist())
    message, rule = f"With the repaired rules, {found}.", AtPositions(rows).to_dict()
    return Finding(CODE, change.name, "critical", message, "their last values", found, examples, len(rows), rule)
