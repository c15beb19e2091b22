"""Credentials in a run's rows. They are masked before anything is stored, and the run says so."""

from collections import Counter
from typing import Any

import pandas as pd

from datapro.secrets import MASK, hide_known, knows_credentials
from datapro.wording import counted, listed

_ROWS_AT_A_TIME = 20_000


def masked(records: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows without the credentials that DataPro was given, and a note if there were any."""
    counts = Counter[str]()
    for name, column in records.items() if knows_credentials() else ():
        if _may_change(column):
            before = column.tolist()
            after = list(map(_hidden, before))
            if changed := sum(old is not new for old, new in zip(before, after, strict=True)):
                counts[str(name)] = changed
                records = records.copy(deep=False)
                records[name] = pd.Series(after, records.index, dtype=object)
    return records, _note(counts)


def note_on_extracted(records: pd.DataFrame) -> list[str]:
    """Pages and their addresses are masked as they arrive, so the mask is all that their rows can show."""
    names = records.columns if knows_credentials() else records.columns.intersection(["_url"])
    return _note(Counter({str(name): sum(MASK in str(cell) for cell in records[name]) for name in names}))


def _note(counts: Counter[str]) -> list[str]:
    where = f"{counted(counts.total(), 'value')} of {listed(list(+counts))}" if counts.total() else ""
    return [f"{MASK} stands for a credential in {where}."] if where else []


def _may_change(column: "pd.Series[Any]") -> bool:
    if column.dtype.kind in "biufMm":
        return False
    parts = (column.iloc[start : start + _ROWS_AT_A_TIME] for start in range(0, len(column), _ROWS_AT_A_TIME))
    return any(hide_known(text := "\n".join(map(str, part.tolist()))) != text for part in parts)


def _hidden(cell: Any) -> Any:
    """The same object, if it holds no credential."""
    if isinstance(cell, str | bytes):
        changed = hide_known(cell)  # type: ignore[type-var]
    elif isinstance(cell, list):
        changed = list(map(_hidden, cell))  # type: ignore[assignment]
    elif isinstance(cell, dict):
        changed = {_hidden(name): _hidden(inner) for name, inner in cell.items()}  # type: ignore[assignment]
    else:
        return cell
    return cell if changed == cell else changed
