"""More designs of the demo shop, and faults that it may have, for the simulated year."""

import json

from datapro_cli.demo.shop import Design, Tea, first_design, second_design


def _filled(template: str, teas: list[Tea]) -> str:
    extras = ({"was": f"${tea.dollars * 1.25:.2f}", "stock": tea.grams % 7 + len(tea.name)} for tea in teas)
    return "".join(template.format(**tea.record, **more) for tea, more in zip(teas, extras, strict=True))


def table(teas: list[Tea]) -> str:
    head = "".join(f"<th>{name}</th>" for name in ("Item", "Tea", "In stock", "Grown in", "Pack", "Price"))
    row = "<tr><td>{code}</td><td>{name}</td><td>{stock}</td><td>{origin}</td><td>{weight}</td><td>{price}</td></tr>"
    return f"<table><thead><tr>{head}</tr></thead><tbody>{_filled(row, teas)}</tbody></table>"


def sale_cards(teas: list[Tea]) -> str:
    """Generated class names, and the price before the sale ahead of the real one."""
    card = """<div class="css-1x9k2f"><a class="css-8hq3z1" href="/t/{code}">{name}</a><p>Ref: {code}</p>
        <p><i>{origin}</i> <em>{weight}</em></p><p><s class="price">{was}</s> <strong>{price}</strong></p></div>"""
    return f'<section class="css-77ab01">{_filled(card, teas)}</section>'


def embedded_state(teas: list[Tea]) -> str:
    keys = ("title", "sku", "country", "size", "cost")
    items = [dict(zip(keys, tea.record.values(), strict=True)) | {"rating": tea.grams % 5} for tea in teas]
    return f'<div id="app"></div><script type="application/json" id="state">{json.dumps({"items": items})}</script>'


def loose_headings(teas: list[Tea]) -> str:
    """No element holds a record."""
    return _filled("<h3>{name}</h3><p>Origin: {origin}<br>Weight: {weight}<br>Code: {code}</p><p>{price}</p>", teas)


DESIGNS = [first_design, second_design, table, sale_cards, embedded_state, loose_headings]


def without_prices(design: Design) -> Design:
    """The field is gone, so the only right answer is to hold the runs until it is back."""

    def draw(teas: list[Tea]) -> str:
        page = design(teas)
        for tea in teas:
            page = page.replace(tea.record["price"], "Log in for the price")
        return page

    return draw


def cut_short(design: Design) -> Design:
    """Only the first rows come with the page."""
    return lambda teas: design(teas[:3])
