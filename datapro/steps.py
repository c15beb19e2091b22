"""The named steps of a job. Each is a plain call, unless whoever runs the job has set a runner, such as Prefect's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

Result = TypeVar("Result")
RetryRule = Callable[[Exception], bool]


@dataclass(frozen=True)
class StepEnding:
    """How a step that did not raise ended. The message is shown outside DataPro, so it holds no rows."""

    message: str = ""
    kind: Literal["done", "skipped", "inconclusive", "bad data"] = "done"


@dataclass(frozen=True)
class JobStep(Generic[Result]):
    name: str
    work: Callable[[], Result]
    ending: Callable[[Result], StepEnding] | None = None
    retry_if: RetryRule | None = None
    is_branch: bool = False
    is_idle: bool = False


class StepRunner(Protocol):
    def run(self, step: JobStep[Result]) -> Result:
        """Do the work in this thread, which may hold a lock. Return what it returns, and raise what it raises."""


_runner: ContextVar[StepRunner | None] = ContextVar("datapro_step_runner", default=None)


def run_step(
    name: str,
    work: Callable[[], Result],
    *,
    ending: Callable[[Result], StepEnding] | None = None,
    retry_if: RetryRule | None = None,
    is_branch: bool = False,
    is_idle: bool = False,
) -> Result:
    """Do `work` as a step that depends on the step before it. Steps inside it are plain calls.

    `retry_if` says after which errors a runner may do the work again, so give it only where twice is as safe as
    once. No later step depends on a branch. An idle step is known to have nothing to do, and need not be shown.
    """
    runner = _runner.get()
    if runner is None:
        return work()
    with steps_run_by(None):
        return runner.run(JobStep(name, work, ending, retry_if, is_branch, is_idle))


@contextmanager
def steps_run_by(runner: StepRunner | None) -> Iterator[None]:
    token = _runner.set(runner)
    try:
        yield
    finally:
        _runner.reset(token)
