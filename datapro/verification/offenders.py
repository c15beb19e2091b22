"""The rows that a finding is about."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from datapro.patterns.types.numbers import read_quantity
from datapro.records import cell_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.checks.format import offence
from datapro.verification.checks.swaps import looks_like
from datapro.verification.checks.table import repeating_rows
from datapro.verification.table.column import EMPTY_KEY
from datapro.verification.table.table import Table
from datapro.verification.verdict import Finding
from datapro.wording import shortened


def offending_rows(fields: Mapping[str, FieldProfile], finding: Finding, table: Table) -> list[int]:
    """The positions of all rows at fault, not only the sampled ones. Empty for a finding about no row."""
    rule, name = finding.rule, finding.field
    if "repeats" in rule:
        return repeating_rows(table, rule["repeats"])
    if name is None or name not in table.columns:
        return list(range(table.rows)) if "blank" in rule else []
    keys, column = table.cell_keys[name], table.columns[name]
    if "blank" in rule:
        at_fault = keys == EMPTY_KEY
    elif finding.code == "new_field" or "filled" in rule:
        at_fault = keys != EMPTY_KEY
    elif "equals" in rule:
        at_fault = (keys == table.cell_keys.get(rule["equals"], EMPTY_KEY)) & (keys != EMPTY_KEY)
    elif name in fields and rule:
        texts = column.texts_of(column.keys)
        if "like" in rule:
            chosen = looks_like([fields[name], fields.get(rule["like"], fields[name])], texts)
        else:
            chosen = np.fromiter(map(_cell_test(fields[name], rule), texts), dtype=np.bool_, count=len(texts))
        at_fault = np.isin(keys, column.keys[chosen])
    else:
        return []
    return np.flatnonzero(at_fault).tolist()


def _cell_test(field: FieldProfile, rule: Mapping[str, Any]) -> Callable[[str], bool]:
    if "text" in rule:
        return lambda text: bool(text == rule["text"])
    if "among" in rule:
        return lambda text: any(shortened(value) in rule["among"] for value in (text, *cell_values(text)))
    if "aspect" not in rule:
        return lambda text: any(_breaks(rule, value) for value in cell_values(text))
    aspect, offends = rule["aspect"], offence(frozenset(rule["options"]), lacking=rule["lacking"])

    def test(text: str) -> bool:
        traits = [field.format.cell_traits(text), *map(field.format.value_traits, cell_values(text))]
        return any(offends(one[aspect]) for one in traits if aspect in one)

    return test


def _breaks(rule: Mapping[str, Any], value: str) -> bool:
    if "length" in rule:
        return bool(len(value) >= rule["length"])
    if "word" in rule:
        return bool(value.split(" ")[rule["side"]] == rule["word"])
    quantity = read_quantity(value)
    if "outside" not in rule or not quantity or not quantity.size:
        return False
    (least, most), size = rule["outside"], math.log10(quantity.size)
    return (least is not None and size < least) or (most is not None and size > most)
