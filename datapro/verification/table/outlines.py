"""Finding the odd values of a large column without asking of each. Values with one outline are mostly alike."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from datapro.verification.table.column import Column
from datapro.verification.table.hashing import Hashes, outline_keys

_ALL_ASKED = 2000  # distinct values; of more, only so many of the commonest are, since junk repeats


def odd_values(column: Column, oddity: Callable[[str], str | None]) -> dict[str, Hashes]:
    """The keys of the distinct values that `oddity` names, under each name."""
    found: dict[str, list[int]] = {}

    def ask(keys: Hashes) -> list[int]:
        named = [(key, oddity(text)) for key, text in zip(keys.tolist(), column.texts_of(keys), strict=True) if text]
        for key, name in named:
            if name:
                found.setdefault(name, []).append(key)
        return [key for key, name in named if name]

    if len(column.keys) <= _ALL_ASKED:
        ask(column.keys)
    elif (outlines := outline_keys(column.cells)) is not None:
        codes, distinct = pd.factorize(outlines)
        examples = np.empty(len(distinct), dtype=np.uint64)
        examples[codes] = column.cell_keys
        repeated = np.flatnonzero(column.counts > 1)
        commonest = column.keys[repeated[np.argsort(-column.counts[repeated], kind="stable")[:_ALL_ASKED]]]
        asked = column.having(np.union1d(examples, commonest))
        if odd := ask(asked):
            alike = column.cell_keys[np.isin(codes, codes[np.isin(column.cell_keys, np.array(odd, dtype=np.uint64))])]
            ask(column.having(np.setdiff1d(alike, asked)))
    return {name: np.array(keys, dtype=np.uint64) for name, keys in found.items()}
