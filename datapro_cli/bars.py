"""Progress bars on standard error."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn


class Bars:
    """Drawn only while something is being counted, so that they never cross the lines that a command prints."""

    def __init__(self) -> None:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.live.stop()

    def track(self, items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        with self._lock:
            task = self._progress.add_task(label, total=total)
            self._progress.live.start(refresh=True)
        try:
            for item in items:
                yield item
                self._progress.advance(task)
        finally:
            with self._lock:
                self._progress.remove_task(task)
                if not self._progress.task_ids:
                    self._progress.live.stop()
