"""Years of daily runs on the demo shop: `python -m benchmarks.simulated_year [--years 5]`.

Teas come and go and prices rise. The shop has outages, robot checks, faults that pass, and redesigns. The source is
managed under the policy `apply`. Each day calls the jobs that the flows call, with a simulated clock. Where
a redesign is not repaired unattended, a simulated operator comes two days later. They accept the proposal if its values
are right, and else give three example rows.
"""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.shop_designs import DESIGNS, cut_short, without_prices
from datapro import Page
from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.repair.apply import apply_proposal
from datapro.jobs.repair.find import maintain, waiting_attempt
from datapro.jobs.run.run import run_source
from datapro.store import versions
from datapro_cli.demo.shop import Shop
from tests.projects import Clock, managed, read_csv

DAYS = 365
INFLATION = 0.3  # over the year
OUTAGE = (503, "<h1>Service Unavailable</h1>")
ROBOT_CHECK = (200, "<title>Just a moment...</title><h1>Checking your browser before accessing the shop</h1>")
# Each spell's trouble and its days. Spells and redesigns are spread over the year at random, and do not overlap.
SPELLS = [
    (OUTAGE, 1),
    (OUTAGE, 1),
    (OUTAGE, 3),
    (ROBOT_CHECK, 1),
    (ROBOT_CHECK, 4),
    (without_prices, 3),
    (cut_short, 2),
]
SLOT_DAYS = 7
OPERATOR_DAYS = 2


@dataclass
class TroubledShop(Shop):
    refusal: tuple[int, str] | None = None

    def reply(self, path: str) -> tuple[int, str]:
        return self.refusal or super().reply(path)


def plan_year(chance: random.Random) -> tuple[dict, dict]:
    """The designs by their first days, and each troubled day's trouble."""
    starts = iter(chance.sample(range(SLOT_DAYS, DAYS - SLOT_DAYS, SLOT_DAYS), len(DESIGNS) + len(SPELLS)))
    redesigns = {next(starts): design for design in DESIGNS[1:]}
    spells = [(next(starts), trouble, days) for trouble, days in SPELLS]
    return redesigns, {start + day: trouble for start, trouble, days in spells for day in range(days)}


def is_right(wrapper, shop: Shop) -> bool:
    pages = [Page(shop.reply(url.removeprefix(shop.url))[1]) for url in shop.page_urls]
    return [row for page in pages for row in wrapper.extract(page)] == [tea.record for tea in shop.teas]


def step_in(project, shop: Shop) -> str:
    waiting = waiting_attempt(project, "teas")
    if waiting and is_right(waiting.result.proposal, shop):
        apply_proposal(project, "teas")
        return "proposal accepted"
    induce_from_examples(project, "teas", frame([tea.record for tea in shop.teas[:3]]))
    return "examples given"


def simulate(seed: int, folder: Path) -> tuple[Counter, list[tuple[str, str, int | None]]]:
    """The year's counts, and for each redesign how it was mended and the days until data was published again."""
    chance, clock, shop, counts = random.Random(seed), Clock(), TroubledShop(), Counter()
    redesigns, troubles = plan_year(chance)
    design, truths, published_on, helped = shop.design, {}, [], {}
    with shop.served():
        settings = {"key": "code", "repair": {"policy": "apply"}, "publish": {"file": "out/{date}.csv"}}
        project = managed(folder, shop, now=clock, **settings)
        for day in range(DAYS):
            clock.advance(days=1)
            design, trouble = redesigns.get(day, design), troubles.get(day)
            shop.first += chance.choice((0, 1, 2, 3, 5, 20))
            shop.price_level = 1 + INFLATION * day / DAYS
            shop.design = trouble(design) if callable(trouble) else design
            shop.refusal = None if callable(trouble) else trouble
            file = folder / "out" / f"{clock.at:%Y-%m-%d}.csv"
            truths[file] = (trouble, [tea.record for tea in shop.teas])
            if day - OPERATOR_DAYS in redesigns and day - 1 not in published_on:
                helped[design] = step_in(project, shop)
            with project.store.reading() as db:
                is_sound = is_right(versions.wrapper(db, "teas").wrapper, shop)

            run = run_source(project, "teas").run
            if shop.refusal:
                counts["refusals"] += 1
                counts["refusals taken for data"] += run.status != "error"
            else:
                counts["sound runs" if is_sound else "faulty runs"] += 1
                counts["false alarms" if is_sound else "missed faults"] += (run.status == "pass") != is_sound
            if run.status == "fail":
                maintain(project, "teas", run.id)
            if file.exists():
                published_on.append(day)
    for file, (trouble, truth) in truths.items():
        rows = read_csv(file) if file.exists() else []
        counts["rows published"] += len(rows)
        counts["wrong rows published"] += sum(row not in truth for row in rows)
        counts["untroubled days left without data"] += not trouble and rows != truth
    recoveries = [
        (
            design.__name__,
            helped.get(design, "unattended"),
            next((day - start for day in published_on if day >= start), None),
        )
        for start, design in sorted(redesigns.items())
    ]
    return counts, recoveries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=5)
    parser.add_argument("--first", type=int, default=0, help="the first year's seed")
    arguments = parser.parse_args()
    totals, days = Counter(), Counter()
    for seed in range(arguments.first, arguments.first + arguments.years):
        with tempfile.TemporaryDirectory() as scratch:
            counts, recoveries = simulate(seed, Path(scratch))
        print(f"Year {seed}:", "; ".join(f"{name} {how} in {late} days" for name, how, late in recoveries), flush=True)
        totals.update(counts)
        days.update((how, late) for _, how, late in recoveries)
    for name, count in sorted(totals.items()):
        print(f"{name}: {count:,}")
    for (how, late), count in days.most_common():
        print(f"redesigns, {how}, {late} days to recover: {count}")


if __name__ == "__main__":
    main()
