"""Finding the odd values of a large column without asking of each. Values with one outline are mostly alike."""

from collections.abc import Callable

import numpy as np

from datapro.verification.table.column import Column
from datapro.verification.table.hashing import Hashes, outlines_of

_ALL_ASKED = 2000  # distinct values
_COMMONEST_ASKED = 500  # of more, since junk repeats
_ASKED_OF_OUTLINE = 100

# A value's outline is which of eight sorts of byte it has. Wrongly decoded text nearly always has 0xC2 or 0xE2.
_DIGITS, _CODE = b"0123456789", b"\\{[\xef\x7f" + bytes(range(0x20))
_LETTERS = bytes(range(ord("A"), ord("Z") + 1)) + bytes(range(ord("a"), ord("z") + 1))
_SORTS_IN_TEXT = (b"<", b"&", b";", b"%#$", _CODE, b"\xc2", b"\xe2", b":")
_SORTS_IN_TOKEN = (_DIGITS, _LETTERS, b" ", b"/", b"%", b"<&" + _CODE, b"$\xc2\xe2", bytes(range(0xC3, 0xE2)) + b"\xe3")


def odd_values(column: Column, oddity: Callable[[str], str | None], *, is_narrow: bool) -> dict[str, Hashes]:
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
    elif (outlines := outlines_of(column.cells, _SORTS_IN_TOKEN if is_narrow else _SORTS_IN_TEXT)) is not None:
        groups = [column.cell_keys[outlines == one] for one in np.flatnonzero(np.bincount(outlines))]
        repeated = np.flatnonzero(column.counts > 1)
        commonest = column.keys[repeated[np.argsort(-column.counts[repeated], kind="stable")[:_COMMONEST_ASKED]]]
        asked = column.having(np.unique(np.concatenate([commonest, *map(_lowest, groups)])))
        odd = np.array(ask(asked), dtype=np.uint64)
        for keys in groups if len(odd) else ():
            if len(keys) > _ASKED_OF_OUTLINE and np.isin(_lowest(keys), odd).any():
                ask(column.having(np.setdiff1d(keys, asked)))
    return {name: np.unique(np.array(keys, dtype=np.uint64)) for name, keys in found.items()}


def _lowest(keys: Hashes) -> Hashes:
    """A sample that the order of the rows cannot change."""
    return keys if len(keys) <= _ASKED_OF_OUTLINE else np.partition(keys, _ASKED_OF_OUTLINE)[:_ASKED_OF_OUTLINE]
