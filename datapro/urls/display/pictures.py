"""The paper's histogram and tree as SVG that needs no script, font or style sheet."""

import math
import unicodedata
from collections.abc import Iterable
from html import escape

from datapro.urls.display.tables import readable
from datapro.urls.features import THRESHOLD
from datapro.urls.model import UrlModel

# Blue and orange stay apart for colour-blind readers, and both keep their contrast on white.
_FIXED, _VARYING, _INK, _FAINT, _RULE = "#1d5fa8", "#b45309", "#1f2937", "#5b6472", "#d5d9df"
_CHARACTER = 7.9  # pixels, in a monospace font of size 13


def histogram_svg(model: UrlModel) -> str:
    """Tokens by F_X. Rare tokens outnumber the others a thousandfold, so the scale is logarithmic."""
    counts = model.features.histogram
    left, top, width, height = 72, 64, 600, 220
    bottom = top + height
    decades = max(1, math.ceil(math.log10(max(*counts, 1))))

    def level(count: int) -> float:  # half a decade below 1, so that a lone token has a bar
        return bottom - height * (math.log10(count) + 0.5) / (decades + 0.5)

    parts = [*_heading("Tokens by F_X, the share of hubs that hold their prefix")]
    for tick in (10**power for power in range(decades + 1)):
        parts.append(f'<path d="M{left} {level(tick):.1f}h{width}" stroke="{_RULE}"/>')
        parts.append(_text(left - 8, level(tick) + 4, f"{tick:,}", fill=_FAINT, anchor="end"))
    step = width / len(counts)
    for n, count in enumerate(counts):
        if count:
            x, y = left + n * step, level(count)
            parts.append(
                f'<rect x="{x + 1:.1f}" y="{y:.1f}" width="{step - 2:.1f}" height="{bottom - y:.1f}" '
                f'fill="{_colour(n / len(counts))}"/>'
            )
            label = f"{count / 1000:.0f}k" if count >= 10_000 else str(count)
            parts.append(_text(x + step / 2, y - 4, label, anchor="middle", size=11))
    parts.append(f'<path d="M{left} {bottom}h{width}" stroke="{_INK}"/>')
    for tenth in range(11):
        parts.append(_text(left + width * tenth / 10, bottom + 18, f"{tenth / 10:g}", fill=_FAINT, anchor="middle"))
    parts.append(_text(left + width / 2, bottom + 38, "F_X", anchor="middle"))
    parts.append(
        f'<g transform="rotate(-90)">{_text(-top - height / 2, 18, "Tokens (log scale)", anchor="middle")}</g>'
    )
    return _svg(left + width + 24, bottom + 50, "Histogram of F_X", parts)


def tree_svg(model: UrlModel) -> str:
    """The top of the prefix tree: a token on each line, beneath the token that it follows in a URL."""
    rows = model.features.tree
    left, top, line, indent, bar = 132, 72, 21, 20, 60
    parts = [*_heading("Prefix tree of the hubs' links, with each token's F_X")]
    latest_at_depth: dict[int, int] = {}
    right = 520.0
    for n, row in enumerate(rows):
        x, y, colour = left + row.depth * indent, top + n * line, _colour(row.feature)
        latest_at_depth[row.depth] = y
        if (above := latest_at_depth.get(row.depth - 1)) is not None:
            parts.append(f'<path d="M{x - indent} {above + 5}V{y}H{x - 5}" fill="none" stroke="#9aa3af"/>')
        parts.append(_text(16, y + 4, f"{row.feature:.2f}", fill=colour))
        parts.append(f'<rect x="50" y="{y - 4}" width="{bar}" height="8" fill="{_RULE}"/>')
        parts.append(f'<rect x="50" y="{y - 4}" width="{max(1, bar * row.feature):.1f}" height="8" fill="{colour}"/>')
        parts.append(f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>')
        token, more = readable(row.token), f" +{row.more:,} more" if row.more else ""
        parts.append(
            f'<text x="{x + 10}" y="{y + 4}" fill="{_INK}" font-family="monospace" font-size="13">{escape(token)}'
            f'<tspan fill="{_FAINT}">{more}</tspan></text>'
        )
        cells = sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in token + more)
        right = max(right, x + 26 + _CHARACTER * cells)
    return _svg(math.ceil(right), top + len(rows) * line, "Prefix tree with F_X", parts)


def _colour(feature: float) -> str:
    return _FIXED if feature >= THRESHOLD else _VARYING


def _heading(title: str) -> Iterable[str]:
    yield _text(16, 22, title, size=14)
    for x, colour, meaning in ((20, _VARYING, "in fewer than half of the hubs"), (240, _FIXED, "in half or more")):
        yield f'<circle cx="{x}" cy="40" r="4" fill="{colour}"/>' + _text(x + 10, 44, meaning, fill=_FAINT)


def _text(x: float, y: float, text: str, *, fill: str = _INK, anchor: str = "start", size: int = 12) -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" fill="{fill}" text-anchor="{anchor}" font-size="{size}">{escape(text)}</text>'
    )


def _svg(width: int, height: int, title: str, parts: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="sans-serif"><title>{title}</title>'
        f'<rect width="{width}" height="{height}" fill="#fff"/>{"".join(parts)}</svg>'
    )
