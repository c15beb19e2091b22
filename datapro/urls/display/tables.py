"""A model's features as tables of plain text. Whoever shows them escapes them."""

from typing import NamedTuple
from urllib.parse import unquote

from datapro.urls.model import UrlModel


class FeatureTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def statistics_table(model: UrlModel) -> FeatureTable:
    """The size of the sample, and the descriptive statistics of F_X."""
    s = model.features.statistics
    counts = (f"{count:,}" for count in (s.hubs, s.links, s.tokens))
    spread = (f"{value:.2f}" for value in (s.mean, s.deviation, s.minimum, *s.quartiles, s.maximum))
    header = ("Hubs", "Links", "Tokens", "Mean", "Std. dev.", "Min", "25%", "50%", "75%", "Max")
    return FeatureTable(header, [(*counts, *spread)])


def histogram_table(model: UrlModel) -> FeatureTable:
    """How many tokens have an F_X in each interval. The last interval includes 1."""
    counts = model.features.histogram
    width = 1 / len(counts)
    return FeatureTable(
        ("F_X", "Tokens"), [(f"{n * width:.2f}-{(n + 1) * width:.2f}", f"{c:,}") for n, c in enumerate(counts)]
    )


def tree_table(model: UrlModel) -> FeatureTable:
    """The top of the prefix tree, each token indented beneath the one before it."""
    rows: list[tuple[str, ...]] = [
        ("  " * row.depth + readable(row.token), f"{row.feature:.2f}", f"{row.more:,}" if row.more else "")
        for row in model.features.tree
    ]
    return FeatureTable(("Token", "F_X", "More beneath"), rows)


def readable(token: str, *, width: int = 44) -> str:
    """A token decoded and cut short, with nothing in it that a terminal or XML would act on."""
    text = "".join(char if char.isprintable() else "\ufffd" for char in unquote(token))
    return text if len(text) <= width else text[: width - 1] + "…"
