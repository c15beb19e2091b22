"""The errors that DataPro expects, as opposed to its own bugs."""

import importlib
from types import ModuleType


class DataProError(Exception):
    """Something stopped DataPro from doing its work. The message names the cause and the way out."""


class ExtraMissing(DataProError):
    """An optional dependency is needed and is not installed."""


def explained(error: Exception) -> str:
    """An expected error's own message. Any other error is called a crash."""
    return str(error) if isinstance(error, DataProError) else f"DataPro crashed: {error!r}"


def import_extra(module: str, *, extra: str, needed_for: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ExtraMissing(
            f"{needed_for} needs {module.partition('.')[0]}, which cannot be imported ({error}). "
            f"Install DataPro with its '{extra}' extra: datapro-watch[{extra}]."
        ) from error
