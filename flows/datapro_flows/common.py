"""What all the flows share."""

import functools
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from prefect import get_client, runtime
from prefect.blocks.system import Secret
from prefect.exceptions import ObjectNotFound
from prefect.states import Failed

from datapro.secrets import SecretMissing, redact, register_resolver
from datapro.sources.project import CONFIG_NAME, Project
from datapro_flows.outcomes import RunDropped, RunFailed, SourceReport, failure_of

Result = TypeVar("Result")

# A deployment's process logs a failed state a second time, as a crash with a long traceback. Bad data is no crash.
logging.getLogger("prefect.flow_runs").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], RunFailed | RunDropped))
)


def open_project(folder: str) -> Project:
    """The project, with `${prefect:name}` standing for a Secret block. A fleet's tasks share one."""
    register_resolver("prefect", _read_secret)
    config = Path(folder).resolve() / CONFIG_NAME
    return _opened(config.parent, config.stat().st_mtime_ns) if config.exists() else Project.find(folder)


def ending(result: Result, reports: Sequence[SourceReport]) -> Result:
    """The result, or a failed state that names the sources at fault. Prefect takes either as a return value."""
    if failure := failure_of(reports):
        name, error = failure
        state: Any = Failed(name=name, message=str(error), data=error)
        return state  # type: ignore[no-any-return]
    return result


def is_deployed(flow: str, project: Project) -> bool:
    """Whether this is a deployment's run, and the project has that flow deployed too."""
    if runtime.deployment.id is None:
        return False
    with get_client(sync_client=True) as client:
        try:
            client.read_deployment_by_name(f"{flow}/{project.name}")
        except ObjectNotFound:
            return False
    return True


def tolerating(warnings: list[str], what: str, step: Callable[[], Result]) -> Result | None:
    """Run a step that comes after the verdict is stored. Its failure must not hide the verdict or stop an alert."""
    try:
        return step()
    except Exception as error:
        warnings.append(redact(f"{what} failed: {error}"))
        return None


@functools.lru_cache(maxsize=1)
def _opened(root: Path, _edited_at: int) -> Project:
    return Project(root)


def _read_secret(name: str) -> str:
    try:
        block: Any = Secret.load(name, _sync=True)  # type: ignore[call-arg]
    except ValueError:
        raise SecretMissing(f"Prefect has no Secret block named {name}. Create it, or check the name.") from None
    return str(block.get())
