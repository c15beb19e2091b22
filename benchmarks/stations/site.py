"""Starting Datasette. PYTHON is that of an environment of its own:

uv venv datasette && uv pip install -p datasette datasette==0.65.7
"""

import datetime as dt
import random
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.processes import wait_for_port
from tests.loopback import free_port

STATIONS = 90
# The table shows some columns, and cuts long cells. A row's page has all of each.
START = "/register/stations?_col=name&_col=region&_col=notes&_size=20"
DESIGNS = ("table", "row")

_PLACES = "Alder Birch Cold Dun Elm Fell Gorse Heath Ivy Kiln Larch Mill Nether Otter"
_ENDS = "bridge combe field gate haven moor ness pool stead wick"
_REGIONS = ("North Coast", "Uplands", "River Plain", "Islands", "South Downs")
_NOTES = (
    "Moved in the spring.",
    "The gauge stands near tall trees.",
    "Read by hand twice a day.",
    "Wind is not recorded.",
    "Floods cut it off in most winters.",
)


def stations(day: int) -> list[dict]:
    """The truth. Each day a tenth are new."""
    names = [place + end for place in _PLACES.split() for end in _ENDS.split()]
    random.Random(0).shuffle(names)
    first = 1 + day * STATIONS // 10
    return [_station(number, names[number]) for number in range(first, first + STATIONS)]


def _station(number: int, name: str) -> dict:
    draw = random.Random(number)
    return {
        "id": number,
        "name": name,
        "region": draw.choice(_REGIONS),
        "notes": " ".join(draw.sample(_NOTES, draw.randint(1, 3))),
        "code": f"{name[:2].upper()}-{draw.randrange(1000, 9999)}",
        "height": draw.randrange(2, 900),
        "opened": str(dt.date(1950, 1, 1) + dt.timedelta(days=draw.randrange(25_000))),
    }


class Register:
    def __init__(self, python: Path, folder: Path) -> None:
        self._python, self._folder, self._port = python.absolute(), folder, free_port()
        self.url, self.log = f"http://127.0.0.1:{self._port}", folder / "server.log"
        self._process: subprocess.Popen | None = None

    def show(self, day: int, *designs: str) -> None:
        """Serve that day's stations, with these folders of designs/ in place of Datasette's own templates."""
        self.stop()
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        for design in designs:
            shutil.copytree(Path(__file__).with_name("designs") / design, folder, dirs_exist_ok=True)
        _fill(folder / "register.db", day)
        options = ["--port", str(self._port), "--template-dir", folder, "--setting", "truncate_cells_html", "60"]
        with self.log.open("ab") as log:
            command = [self._python, "-u", "-m", "datasette", folder / "register.db", *options]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_for_port(self._port, self._process, self.log)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()


def _fill(path: Path, day: int) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("create table regions (id integer primary key, name text)")
        db.executemany("insert into regions values (?, ?)", enumerate(_REGIONS, 1))
        db.execute(
            "create table stations (id integer primary key, name text, region integer references regions(id), "
            "notes text, code text, height integer, opened text)"
        )
        rows = [[*(one | {"region": _REGIONS.index(one["region"]) + 1}).values()] for one in stations(day)]
        db.executemany("insert into stations values (?, ?, ?, ?, ?, ?, ?)", rows)


@contextmanager
def open_register(python: Path) -> Iterator[Register]:
    with tempfile.TemporaryDirectory() as folder:
        register = Register(python, Path(folder))
        try:
            yield register
        finally:
            register.stop()
