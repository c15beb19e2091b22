"""A job's steps as Prefect tasks."""

import functools
import logging
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, TypeVar

from prefect import Task, get_run_logger, runtime
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import TaskRunContext
from prefect.states import Completed, Failed
from prefect.transactions import Transaction
from prefect.utilities.annotations import allow_failure

from datapro.errors import DataProError, explained
from datapro.secrets import redact
from datapro.steps import JobStep, StepEnding, steps_run_by

Result = TypeVar("Result")

# Seconds. They get past a dropped connection or a file that is being written. What lasts longer waits for the next run.
RETRY_DELAYS = (1.0, 4.0)

_STATES = {
    "done": functools.partial(Completed, name="Completed"),
    "skipped": functools.partial(Completed, name="Skipped"),
    "inconclusive": functools.partial(Completed, name="Inconclusive"),
    "bad data": functools.partial(Failed, name="BadData"),
}


def _is_news(record: logging.LogRecord) -> bool:
    """Prefect logs a task's failed state twice, and the first time with the empty traceback "NoneType: None"."""
    context = TaskRunContext.get() if record.exc_info == (None, None, None) else None
    return context is None or not context.task.fn.__module__.startswith(f"{__package__}.")


logging.getLogger("prefect.task_runs").addFilter(_is_news)


def steps_as_tasks(source: str, *, shows_idle: bool = True) -> AbstractContextManager[None]:
    """Inside this, each step of a job on the source is a task of the flow that is running."""
    return steps_run_by(_Chain(source, shows_idle))


class _Chain:
    """Runs each step as a task that waits for the one before it."""

    def __init__(self, source: str, shows_idle: bool) -> None:
        self._source, self._shows_idle = source, shows_idle
        self._upstream: list[Any] = []

    def run(self, step: JobStep[Result]) -> Result:
        if step.is_idle and not self._shows_idle:
            return step.work()
        call = _Call(self._source, step)
        task = _task(step.name, RETRY_DELAYS if step.retry_if else ())
        with _outside_any_transaction():
            state = task(call, wait_for=self._upstream, return_state=True)
        if not step.is_branch:
            self._upstream = [allow_failure(state)]  # a failure is recorded and reported too
        return call.result(state)


class _Call(Generic[Result]):
    """Keeps a step's result and error in this process. Prefect gets a state and a message, and so no row or secret."""

    def __init__(self, source: str, step: JobStep[Result]) -> None:
        self.source = source
        self.may_retry = False
        self._step = step
        self._results: list[Result] = []
        self._error: Exception | None = None

    def attempt(self) -> State[Any]:
        try:
            result = self._step.work()
        except Exception as error:
            self._error = error
            if not isinstance(error, DataProError):
                get_run_logger().error("%s", redact(traceback.format_exc()))
            self.may_retry = self._step.retry_if is not None and self._step.retry_if(error)
            return Failed(message=redact(explained(error)))
        self._results.append(result)
        self.may_retry = False
        ending = self._step.ending(result) if self._step.ending else StepEnding()
        return _STATES[ending.kind](message=redact(ending.message) or None)

    def result(self, state: State[Any]) -> Result:
        if self._results:
            return self._results.pop()
        raise self._error or RuntimeError(f"Prefect did not run the task {self._step.name}: {state}")


@functools.cache
def _task(name: str, delays: tuple[float, ...]) -> Task[[_Call[Any]], Any]:
    def attempt(step: _Call[Any]) -> State[Any]:
        return step.attempt()

    return Task(
        attempt,
        name=name,
        task_run_name=f"{name}-{{step.source}}",
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(delays),
        retry_delay_seconds=list(delays) or 0,
        retry_condition_fn=lambda task, task_run, state: runtime.task_run.parameters["step"].may_retry,
    )


@contextmanager
def _outside_any_transaction() -> Iterator[None]:
    """Inside a task, as in a fleet, one failed step would have Prefect show the others as rolled back. None is."""
    token = Transaction.__var__.set(None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        Transaction.__var__.reset(token)
