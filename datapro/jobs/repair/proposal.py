"""The repair that waits: its exact name, the user's choices in it, and turning it down."""

import hashlib
import json

from sqlalchemy import Connection

from datapro.errors import DataProError
from datapro.maintenance.result import RepairResult
from datapro.sources.project import Project
from datapro.store import repairs
from datapro.store.repairs import State, StoredRepair
from datapro.wording import listed

_DIGITS = 6  # they only tell apart the few sets of choices in one repair


class NoProposal(DataProError):
    """No repair waits for a decision, or not the one that was named."""


def exact_id(repair: StoredRepair, result: RepairResult) -> str:
    """Such as `3-9f2c41`: the repair's number, and a digest of its rules and of which are guesses."""
    choices = [result.proposal.to_dict(), {name: field.status for name, field in result.fields.items()}]
    return f"{repair.id}-{hashlib.sha256(json.dumps(choices, sort_keys=True).encode()).hexdigest()[:_DIGITS]}"


def require_proposal(
    project: Project, name: str, repair_id: int | str | None, *, for_choices: bool = False
) -> tuple[StoredRepair, RepairResult]:
    """`repair_id` is a number, or an exact id. Choices can also be made in a last search that found nothing."""
    number, _, digest = str(repair_id or "").partition("-")
    with project.store.reading() as db:
        last = repairs.recent(db, name, 1) if for_choices and number else []
        fruitless = next((one for one in last if one.state == State.NOTHING and str(one.id) == number), None)
        proposal = fruitless or repairs.proposal(db, name)
        if proposal is None or number not in ("", str(proposal.id)):
            which = f"Repair {number} no longer" if number.isdecimal() else f"No {number or 'repair'}"
            raise NoProposal(f"{which} waits for a decision on {name}. To look for one, run `datapro repair {name}`.")
        result = repairs.result(db, proposal.id)
    if digest and exact_id(proposal, result) != repair_id:
        raise NoProposal(
            f"Repair {number} has other choices than it had when this command was written, so nothing was done. "
            f"Reload its page, or run `datapro repair {name}`, to see it as it is now."
        )
    return proposal, result


def store_choice(db: Connection, repair: StoredRepair, result: RepairResult) -> StoredRepair:
    repairs.outdate_proposal(db, repair.source)
    return repairs.update(db, repair, state=State.PROPOSED, result=result.to_dict(), summary=summarise_repair(result))


def decline_proposal(project: Project, name: str, *, repair_id: int | str | None = None) -> StoredRepair:
    with project.lock(name):
        proposal, _ = require_proposal(project, name, repair_id)
        with project.store.writing() as db:
            return repairs.update(db, proposal, state=State.DECLINED)


def summarise_repair(result: RepairResult) -> str:
    """The diagnosis and what was found, without any scraped value. It stays true whatever becomes of the repair."""
    parts = [
        f"{words} {listed(names)}"
        for status, words in (("repaired", "found"), ("unsure", "unsure of"), ("not found", "did not find"))
        if (names := [name for name, field in result.fields.items() if field.status == status])
    ]
    kind = result.diagnosis.kind
    return f"{kind[:1].upper()}{kind[1:]}: {'; '.join(parts) or 'every rule still works'}."
