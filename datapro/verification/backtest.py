"""Past runs replayed: which would have alarmed, and which are unlike the rest."""

from collections.abc import Iterable
from typing import Any

from datapro.records import Records
from datapro.verification.profile import NothingToLearn, learn_runs
from datapro.verification.runs import Run, as_run
from datapro.verification.verdict import Verdict

_FEWEST_TO_COMPARE = 3  # of two runs that differ, either may be the odd one
_PEERS = 5  # each run is compared with this many others, so the work grows only with the number of runs


def backtest(
    runs: "Iterable[Run | Records]",
    *,
    learn_from: int = 1,
    key: Iterable[str] = (),
    mode: str = "snapshot",
    **verify_options: Any,
) -> list[Verdict]:
    """Learn from the first runs, then check each later one in turn, updating the profile on a pass."""
    replayed = list(map(as_run, runs))
    if not 1 <= learn_from < len(replayed):
        raise NothingToLearn(
            f"A backtest needs at least one run to learn from and one to check; it was given {len(replayed)} "
            f"and told to learn from {learn_from}."
        )
    profile = learn_runs(replayed[:learn_from], key=key, mode=mode)
    verdicts = []
    for run in replayed[learn_from:]:
        verdicts.append(profile.verify(run, **verify_options))
        if verdicts[-1].ok:
            profile = profile.updated(run)
    return verdicts


def unlike_runs(
    runs: "Iterable[Run | Records]", *, key: Iterable[str] = (), mode: str = "snapshot", **verify_options: Any
) -> dict[int, Verdict]:
    """The positions of the runs that fail against most others, each with its verdict against the runs that do not."""
    compared, key = list(map(as_run, runs)), [key] if isinstance(key, str) else list(key)
    if len(compared) < _FEWEST_TO_COMPARE:
        return {}
    # One by one first: learned together, two runs with the same fault would vouch for each other.
    peers = {}
    for at in sorted({step * (len(compared) - 1) // (_PEERS - 1) for step in range(_PEERS)}):
        try:
            peers[at] = learn_runs([compared[at]], mode=mode)
        except NothingToLearn:
            continue
    suspects = []
    for at, run in enumerate(compared):
        failures = [peer.verify(run, **verify_options).status == "fail" for other, peer in peers.items() if other != at]
        if 2 * sum(failures) > len(failures):
            suspects.append(at)
    rest = [run for at, run in enumerate(compared) if at not in suspects]
    if not suspects or len(rest) < len(suspects) or not peers:
        return {}
    try:
        profile = learn_runs(rest, key=key, mode=mode)
    except NothingToLearn:
        return {}
    verdicts = {at: profile.verify(compared[at], **verify_options) for at in suspects}
    return {at: verdict for at, verdict in verdicts.items() if verdict.status == "fail"}
