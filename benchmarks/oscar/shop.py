"""Starting the shop. PYTHON is that of an environment of its own:

uv venv oscar && uv pip install -p oscar 'django-oscar[sorl-thumbnail]==4.2.1' whoosh-reloaded
python -m benchmarks.oscar.shop oscar/bin/python [--day 1] [--login] [--port N] [DESIGN ...]   # to look at it
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.processes import wait_for_port
from tests.loopback import free_port

DESIGNS = sorted(path.name for path in Path(__file__).with_name("designs").iterdir())


class Shop:
    """Its books are under `url` + /catalogue/. With `login`, only for the account in `catalogue.py`."""

    def __init__(self, python: Path, folder: Path, port: int, *, login: bool) -> None:
        self.url, self.log = f"http://127.0.0.1:{port}", folder / "server.log"
        self._command = [python.absolute(), "-m", "benchmarks.oscar.server", folder, str(port)]
        self._port, self._options = port, ["--login"] if login else []
        self.process: subprocess.Popen | None = None

    def show(self, day: int, *designs: str) -> None:
        """Serve that day's books, with these folders of designs/ in place of oscar's own templates."""
        self.stop()
        with self.log.open("ab") as log:
            command = [*self._command, str(day), *self._options, *designs]
            self.process = subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=log, stderr=log)
        wait_for_port(self._port, self.process, self.log)

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()


@contextmanager
def open_shop(python: Path, *, login: bool = False, port: int = 0) -> Iterator[Shop]:
    """It serves nothing until `show` is called."""
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(python, Path(folder), port or free_port(), login=login)
        try:
            yield shop
        finally:
            shop.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", type=Path)
    parser.add_argument("designs", nargs="*", help=", ".join(DESIGNS))
    parser.add_argument("--day", type=int, default=0)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--login", action="store_true")
    args = parser.parse_intermixed_args()
    with open_shop(args.python, login=args.login, port=args.port) as shop:
        shop.show(args.day, *args.designs)
        print(f"{shop.url}/catalogue/", flush=True)
        shop.process.wait()


if __name__ == "__main__":
    main()
