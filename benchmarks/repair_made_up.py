"""Made-up sites in two designs each, for the ranker to learn from beside the real redesigns.

The real ones are courts, recipes and news, nearly all with one page a side. These add what they lack: prices, columns
of bare numbers, tables of labels, several pages of one template, very short lists, and fields that are gone or
written anew. No reported figure is measured on them.
"""

import json
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape
from random import Random

from benchmarks.repair_corpus import Problem, Sample

_WORDS = """amber basin cedar delta ember fable garden harbour island jasper kettle lantern meadow north orchard pebble
    quiet river silver timber upper valley willow yellow copper linen marble oak pine steel walnut classic compact
    deluxe folding heavy light modern round slim soft wide lamp chair desk mug bowl shelf clock rug brush jar tray"""
WORDS = _WORDS.split()
SMALL_WORDS = ["the", "a", "and", "with", "for", "of", "in", "to", "is", "from"]
SYLLABLES = ["al", "ben", "cor", "da", "el", "fen", "gar", "hol", "is", "jan", "ka", "lo", "mer", "nor", "ri", "son"]

_KINDS = 4  # goods, jobs, places and films
Maker = Callable[[Random], str]


def _name(random: Random) -> str:
    return "".join(random.choices(SYLLABLES, k=random.randint(2, 3))).title()


def _title(random: Random) -> str:
    size = f" {random.randint(2, 90)}{random.choice(['', 'cm', ' ml'])}" if random.random() < 0.15 else ""
    return " ".join(random.sample(WORDS, random.randint(2, 4))).title() + size


def _titles(site: Random) -> Maker:
    """Some sites go on after the name, with a colour, a size or a second title."""
    marks = site.choices([", ", ", ", " - ", ": ", " with ", " "], k=site.choice([0, 0, 0, 1, 2, 4]))
    return lambda random: _title(random) + "".join(mark + _title(random) for mark in marks if random.random() < 0.7)


def _measure(site: Random, *forms: str) -> Maker:
    form = site.choice(forms)
    return lambda random: form.format(random.randint(50, 190), random.randint(1, 6), random.randint(1, 11))


def _sentence(random: Random) -> str:
    words = [random.choice(SMALL_WORDS if n % 3 == 1 else WORDS) for n in range(random.randint(8, 24))]
    return " ".join(words).capitalize() + "."


def _number(low: int, high: int, form: str = "{}") -> Maker:
    return lambda random: form.format(random.randint(low, high))


def _one_of(*choices: str) -> Maker:
    return lambda random: random.choice(choices)


def _money(site: Random, top: int) -> Maker:
    form = site.choice(["${:,.2f}", "£{:.2f}", "{:.2f} EUR", "€{:.2f}", "{:.2f}", "${:,.0f}"])
    return lambda random: form.format(random.randint(top // 25, top) + random.choice([0, 0.5, 0.95, 0.99]))


def _day(site: Random) -> Maker:
    form = site.choice(["%Y-%m-%d", "%B %d, %Y", "%m/%d/%Y", "%d %b %Y"])
    return lambda random: (date(2021, 1, 1) + timedelta(random.randint(0, 900))).strftime(form)


def _code(site: Random) -> Maker:
    form = site.choice(["{}-{}", "{}{}", "{1}-{0}", "40{1}{1}", "{}/{}"])
    return lambda random: form.format("".join(random.choices("ABKQXZ", k=2)), random.randint(1000, 9999))


@dataclass(frozen=True)
class Fact:
    """Something that a site says of each item, and the words by which sites and scrapers call it."""

    names: list[str]
    make: Maker


def _facts(site: Random, kind: int) -> list[Fact]:
    """The title first."""
    firms, towns = (
        [_name(site) + site.choice(ends) for _ in range(9)] for ends in (["", " Ltd", " & Co"], ["", "ton"])
    )
    firm, town = _one_of(*firms), _one_of(*towns)

    def person(random: Random) -> str:
        return f"{_name(random)} {_name(random)}"

    kinds: list[dict[str, Maker]] = [
        {
            "name,title,product": _titles(site),
            "price,cost,amount,now,our price": _money(site, 300),
            "sku,ref,code,item number": _code(site),
            "brand,maker,manufacturer": firm,
            "stock,availability": _one_of("In stock", "In stock", "Sold out", "Only 3 left"),
            "rating,stars,score": lambda random: f"{random.uniform(2, 5):.1f}",
            "reviews,votes": _number(0, 400),
            "weight,mass": _measure(site, "{} g", "{}g", "{1} lb {2} oz", "{1}.{2} kg ({0} oz)"),
            "description,summary,blurb": _sentence,
        },
        {
            "title,role,position": _titles(site),
            "company,employer,firm": firm,
            "location,city,town": town,
            "salary,pay": _money(site, 90_000),
            "date posted,posted,date,published": _day(site),
            "closes,deadline": _day(site),
            "type,contract": _one_of("Full time", "Part time", "Temporary"),
            "reference,id,job no": _code(site),
        },
        {
            "address,street,name": lambda random: f"{random.randint(1, 200)} {_name(random)} Road",
            "town,city,place": town,
            "beds,bedrooms": _number(1, 60),
            "staff,employees": _number(1, 90),
            "area,size": _measure(site, "{} m²", "{} sq ft", "{1}x{2}", "{1} by {2} m ({0} m²)"),
            "year,built": _number(1900, 2024),
            "phone,tel": lambda random: f"({random.randint(200, 989)}) 555-{random.randint(100, 199):04}",
            "contact,agent,manager": person,
        },
        {
            "title,name,film": _titles(site),
            "director,directed by": person,
            "writer,author,written by": person,
            "release date,released,date": _day(site),
            "runtime,length,duration": _measure(site, "{} min", "{} minutes", "{1} h {2} min", "{1}:{2:02}"),
            "genre,category": _one_of("Drama", "Comedy", "Thriller", "Science fiction"),
            "studio,distributor": firm,
            "synopsis,summary,description": _sentence,
        },
    ]
    return [Fact(names.split(","), make) for names, make in kinds[kind].items()]


Item = dict[str, str]  # by each fact's first name, and "url" and "image"


_CREDITED = ("director", "writer", "contact")  # some items name a second person after the one that is wanted
_REWRITTEN = ("name", "title", "sku", "reference", "weight", "area", "runtime")
_TRAITS = ("sale", "ld", "meta", "lazy", "related", "button", "bare", "untitled", "credits", "review")


class Design:
    """One way to show a site's items."""

    def __init__(self, random: Random, facts: list[Fact], called: dict[str, str]) -> None:
        self._random = random
        self._title = facts[0].names[0]
        self.keys = [fact.names[0] for fact in random.sample(facts[1:], len(facts) - 1)]
        self.word = {
            fact.names[0]: called[fact.names[0]] if random.random() < 0.6 else random.choice(fact.names)
            for fact in facts
        }
        self._style = random.choice(["cards", "cards", "cards", "table", "table", "json", "runs", "runs"])
        self._labels = random.choice(["", "", "", "inline", "bold", "dl", "table", "prose", "lines"])
        self._naming = random.choice(["{}", "{}", "item-{}", "card__{}", "generated", "none"])
        self.tags = {key: random.choice(["span", "div", "p", "b", "em"]) for key in self.keys}
        self._box = random.choice(["li", "div", "article"])
        self._top = random.choice(["h1", "h1", "h1", "h2", "h2", "div"])
        self._heading = random.choice(["h2", "h3", "div"])
        self.has = {trait: random.random() < 0.4 for trait in _TRAITS}
        self._salt = random.random()

    def touched_up(self, facts: list[Fact]) -> "Design":
        """This design with a few of its names, tags or extras changed, so that some old rules still work."""
        random, design = self._random, copy(self)
        changed = random.sample(facts[1:], min(len(facts) - 1, random.randint(1, 2)))
        design.word = self.word | {fact.names[0]: random.choice(fact.names) for fact in changed}
        design.tags = self.tags | {fact.names[0]: random.choice(["strong", "i", "div"]) for fact in changed}
        design.keys = random.sample(self.keys, len(self.keys))
        design.has = self.has | {trait: random.random() < 0.5 for trait in random.sample(_TRAITS, 3)}
        return design

    def listing(self, items: list[Item], others: list[Item]) -> str:
        if self._style == "json":
            return self._page("Results", self._state({"items": [self._object(item) for item in items]}), others)
        if self._style == "table":
            head = "".join(f"<th>{self.word[key].title()}</th>" for key in (self._title, *self.keys))
            rows = "".join(
                f"<tr><td>{self._image(item)}{self._link(item)}</td>"
                + "".join(f"<td>{escape(item.get(key, ''))}</td>" for key in self.keys)
                + "</tr>"
                for item in items
            )
            return self._page("Results", f"<h1>Results</h1><table><tr>{head}</tr>{rows}</table>", others)
        if self._style == "runs":
            runs = "".join(f"<h3>{self._link(item)}</h3>{self._image(item)}{self._values(item)}" for item in items)
            return self._page("Results", f"<h1>Results</h1><div{self._class('results')}>{runs}</div>", others)
        button = "<button>Save for later</button>" * self.has["button"]
        cards = "".join(
            f"<{self._box}{self._class('entry')}>{self._image(item)}<{self._heading}{self._class(self._title)}>"
            f"{self._link(item)}</{self._heading}>{self._values(item)}{button}</{self._box}>"
            for item in items
        )
        holder = "ul" if self._box == "li" else "section"
        return self._page("Results", f"<h1>Results</h1><{holder}{self._class('results')}>{cards}</{holder}>", others)

    def detail(self, item: Item, others: list[Item]) -> str:
        title, head = escape(item[self._title]), ""
        if self._style == "json":
            return self._page(title, self._state({"item": self._object(item)}), others)
        if self.has["meta"]:
            head += f'<meta property="og:title" content="{title}"><meta property="og:image" content="{item["image"]}">'
        if self.has["ld"]:
            thing = {"@type": "Thing", "name": item[self._title], "image": item["image"]}
            head += f'<script type="application/ld+json">{json.dumps(thing)}</script>'
        tag, edition = self._top, " <small>(New)</small>" * (self._top != "h1" and self.has["button"])
        body = f"<{tag}{self._class(self._title)}>{title}{edition}</{tag}>{self._image(item)}{self._values(item)}"
        if self.has["review"] and self._random.random() < 0.6 and (key := self.keys[0]) in others[0]:
            # Another thing's fact, under a part of the same label.
            label = self.word[key].split()[-1].capitalize()
            body += f"<div><h4>Readers say</h4><p><b>{label}:</b> {escape(others[0][key])}</p></div>"
        return self._page(title, f"<div{self._class('detail')}>{body}</div>", others, head)

    def _page(self, title: str, body: str, others: list[Item], head: str = "") -> str:
        menu = "".join(f'<li><a href="/{word}">{word.title()}</a></li>' for word in ("home", "new", "help", "about"))
        teasers = "".join(
            f"<li>{self._link(other)} <span>{escape(other.get(self.keys[0], ''))}</span></li>" for other in others
        )
        related = f"<div{self._class('related')}><h4>See also</h4><ul>{teasers}</ul></div>" * self.has["related"]
        if self.has["bare"]:
            return f"<html><head>{head}</head><body>{body}</body></html>"
        title = "Welcome" if self.has["untitled"] else title
        return (
            f"<html><head><title>{title} | Example</title>{head}</head><body><nav><ul>{menu}</ul></nav>"
            f"<p{self._class('notice')}>Free post above <b>$60.00</b></p>{body}{related}"
            "<footer><span>Example Ltd</span> <span>(800) 555-0100</span> <span>2024</span></footer></body></html>"
        )

    def _class(self, key: str) -> str:
        if self._naming == "generated":
            return f' class="css-{Random(f"{key}{self._salt}").getrandbits(24):06x}"'
        word = self.word.get(key, key).replace(" ", "-")
        return "" if self._naming == "none" else f' class="{self._naming.format(word)}"'

    def _link(self, item: Item) -> str:
        return f'<a href="{item["url"].removeprefix("https://site.example")}">{escape(item[self._title])}</a>'

    def _image(self, item: Item) -> str:
        return (
            f'<img src="/blank.gif" data-src="{item["image"]}">' if self.has["lazy"] else f'<img src="{item["image"]}">'
        )

    def _values(self, item: Item) -> str:
        parts = []
        for key in (key for key in self.keys if key in item):
            tag, label = self.tags[key], self.word[key].capitalize()
            value = f"<{tag}{self._class(key)}>{escape(item[key])}</{tag}>"
            if self.has["credits"] and key in _CREDITED:
                more = f"{self._random.choice([',', ' and'])} <a>{_name(self._random)} {_name(self._random)}</a>"
                value = (
                    f"<{tag}{self._class(key)}><a>{escape(item[key])}</a>{more * (self._random.random() < 0.3)}</{tag}>"
                )
            if key == "price" and self.has["sale"] and self._random.random() < 0.6:
                value = f"<s{self._class('was')}>{item[key].replace('1', '3').replace('0', '5')}</s> {value}"
            parts.append(
                {
                    "": value,
                    "inline": f"<p>{label}: {escape(item[key])}</p>",
                    "prose": f"<p>Ask about {escape(item[key])} today</p>" if key == self.keys[0] else value,
                    "lines": f"{label}: {escape(item[key])}<br>",
                    "bold": f"<div><strong>{label}:</strong> {value}</div>",
                    "dl": f"<dt>{label}</dt><dd>{escape(item[key])}</dd>",
                    "table": f"<tr><th>{label}</th><td>{escape(item[key])}</td></tr>",
                }[self._labels]
            )
        around = self._labels if self._labels in ("dl", "table") else "div"
        if self._style == "runs" and self._labels in ("", "inline", "prose"):
            return "".join(part if part.startswith("<p") else f"<p>{part}</p>" for part in parts)
        return f"<{around}>{' '.join(parts)}</{around}>"

    def _object(self, item: Item) -> dict[str, str]:
        return {self.word.get(key, key).replace(" ", "_"): value for key, value in item.items()}

    def _state(self, state: object) -> str:
        return f'<div id="app"></div><script id="state" type="application/json">{json.dumps(state)}</script>'


def made_up_problem(seed: int) -> Problem:
    random = Random(seed)
    layout = "list" if seed % 11 < 4 else "detail"
    kind = random.randrange(_KINDS)
    title, *rest = _facts(random, kind)
    facts = [title, *random.sample(rest, random.randint(1, len(rest)))]
    called = {fact.names[0]: random.choice([fact.names[0], *fact.names[:2]]) for fact in facts}
    wanted = {key: called[key] for key in list(called)[: random.randint(2, 5)]}
    wanted |= {key: key for key in ("image", "url")[: 1 + (layout == "list")] if random.random() < 0.25}
    optional = random.choice(facts[1:]).names[0] if random.random() < 0.3 else None
    gone = random.choice(list(wanted)[1:]) if len(wanted) > 2 and random.random() < 0.2 else None

    def items(count: int, without: str | None) -> list[Item]:
        made = []
        for _ in range(count):
            item = {fact.names[0]: fact.make(random) for fact in facts if fact.names[0] != without}
            if random.random() < 0.25:
                item.pop(optional or "", None)
            # Items share a price or a date, and now and then one lacks what all the old ones had.
            if made and random.random() < 0.25 and (shared := random.choice(facts[1:]).names[0]) in made[-1]:
                item[shared] = made[-1][shared]
            if len(made) == 1 and random.random() < 0.25:
                item.pop(random.choice(facts[1:]).names[0], None)
            number = random.randint(100, 99_999)
            made.append(
                item | {"url": f"https://site.example/p/{number}", "image": f"https://img.example/{number}.jpg"}
            )
        return made

    old = Design(random, facts, called)
    new = old.touched_up(facts) if random.random() < 0.35 else Design(random, facts, called)

    def side(design: Design, pages: int, rows: int, without: str | None) -> list[Sample]:
        samples = []
        for n in range(pages):
            shown, others = items(rows, without), items(3, without)
            source = design.listing(shown, others) if layout == "list" else design.detail(shown[0], others)
            records = [{name: item.get(key) for key, name in wanted.items()} for item in shown]
            samples.append(Sample(source, f"https://site.example/{n}", records))
        return samples

    if layout == "list":
        before = side(old, random.choice([1, 2]), random.choice([3, 5, 8, 20]), None)
    else:
        before = side(old, random.choice([1, 3, 8, 20, 40]), 1, None)
    if seed % 4 == 0:  # the new design writes titles, codes and measures in its own way
        others = {fact.names[0]: fact for fact in _facts(random, kind) if fact.names[0] in _REWRITTEN}
        facts = [others.get(fact.names[0], fact) for fact in facts]
    if layout == "list":
        after = side(new, random.choice([1, 1, 2]), random.choice([3, 3, 5, 8, 20]), gone)
    else:
        after = side(new, random.choice([1, 1, 3, 8, 8]), 1, gone)
    return Problem(f"made-up-{seed}", "made up", "made up", layout, before, after)


def made_up_problems(count: int = 440) -> Iterator[Problem]:
    return map(made_up_problem, range(count))
