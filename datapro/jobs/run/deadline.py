"""Giving up on work that hangs, as on a dead mount or a locked table."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from datapro.errors import DataProError

Result = TypeVar("Result")


class TimedOut(DataProError):
    """A step took all the time that the source allows."""


class Deadline:
    def __init__(self, doing: str, seconds: float) -> None:
        self._message = f"{doing} took over {seconds:g} s. Check it, or raise the source's `timeout:`."
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def check(self) -> None:
        if self.left <= 0:
            raise TimedOut(self._message)

    def run(self, work: Callable[[], Result]) -> Result:
        """A thread cannot be stopped, so work that changes anything must call `check` just before it does."""
        result: Future[Result] = Future()

        def attempt() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        self.check()
        worker = threading.Thread(target=contextvars.copy_context().run, args=(attempt,), daemon=True)
        worker.start()
        worker.join(min(self.left, threading.TIMEOUT_MAX))
        if not result.done() or (result.exception() and self.left <= 0):
            raise TimedOut(self._message)
        return result.result()
