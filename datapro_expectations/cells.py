"""A batch's cells as they were given, found by the names that DataPro knows their fields by."""

from typing import Any

import pandas as pd

from datapro.records import ORIGIN_FIELDS
from datapro.verification.table.table import Table, as_frame, match_headers


def cells_of(frame: pd.DataFrame, table: Table, field: str) -> list[Any] | None:
    """One cell for each row, or None if the field is not there. `table` is the frame as a check reads it."""
    header = field if field in ORIGIN_FIELDS else match_headers([field], table.columns).get(field)
    if header in frame.columns:
        return list(frame[header].tolist())
    return list(as_frame(frame)[header].tolist()) if header in table.columns else None  # inside a nested object
