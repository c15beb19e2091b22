"""Make the pictures in this folder: `uv run --with pillow python docs/images/make.py [FOLDER OF A DEMO]`.

The run and the repair are those of `datapro demo`. The fleet adds to it some sources made of the demo shop's rows.
They look best with the fonts Inter and JetBrains Mono installed.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from datapro.jobs.batches import Batch, frame
from datapro.jobs.learn import learn_source
from datapro.jobs.reports import places
from datapro.jobs.run.run import check_batch, run_source
from datapro.sources.project import Project
from datapro.store import repairs
from datapro_cli.demo.shop import Tea
from datapro_cli.demo.story import SOURCE
from datapro_expectations.reports import build_reports

WIDTH, SCALE, COLOURS = 1040, 1.5, 128
DAYS = 18
# For each further source, what goes wrong with its rows, by the number of days ago.
FAULTS = {
    "coffees": {1: {"price": "{{ price }}"}, 0: {"price": "{{ price }}"}},
    "teapots": {},
    "cups": {6: {"weight": None}},
    "spices": {},
    "tins": {},
}
OFFLINE = "teapots"  # its file is missing in the end


def add_sources(folder: Path) -> None:
    today = datetime.now(UTC)
    for offset, (name, faults) in enumerate(FAULTS.items(), 1):
        Project(folder).add_source(name, {"file": f"{name}.csv"})
        for ago in range(DAYS, -1, -1):
            at = today - timedelta(days=ago, minutes=17 * offset)
            project, first = Project(folder, now=lambda at=at: at), 1000 * offset - 20 * ago
            rows = [Tea.numbered(n).record | faults.get(ago, {}) for n in range(first, first + 50 + 31 * offset)]
            if ago == DAYS:
                learn_source(project, name, [Batch(frame(rows))])
            elif ago == 0 and name == OFFLINE:
                run_source(project, name)
            else:
                check_batch(project, name, Batch(frame(rows)))


def photograph(folder: Path, pictures: dict[str, tuple[str, str]]) -> None:
    """Each picture is of a page, down to the last element that a selector finds."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": WIDTH, "height": 2400}, device_scale_factor=SCALE)
        for name, (page, selector) in pictures.items():
            tab.goto((folder / page).as_uri())
            tab.wait_for_timeout(500)  # for the previews to be painted
            last = tab.locator(selector).last.bounding_box()
            clip = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 11}
            picture = Image.open(io.BytesIO(tab.screenshot(clip=clip))).convert("RGB")
            small = picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
            small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "demo"
        if sys.argv[1:]:
            shutil.copytree(sys.argv[1], folder)
        else:
            subprocess.run([sys.executable, "-m", "datapro_cli", "demo", "--folder", folder], check=True)
        add_sources(folder)
        project = Project(folder)
        with project.store.reading() as db:
            (repair,) = repairs.recent(db, SOURCE)
        pictures = {
            "run": (places.run(SOURCE, repair.run_id), ".field[open]"),
            "repair": (places.repair(SOURCE, repair.id), ".card:has(.sides)"),
            "fleet": (places.FLEET, ".fleet"),
        }
        photograph(build_reports(project).parent, pictures)


if __name__ == "__main__":
    main()
