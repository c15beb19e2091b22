"""Python runs this at its start, when DataPro has put this folder on a scraper's PYTHONPATH."""

import os
import sys
from contextlib import suppress

_HERE = os.path.dirname(os.path.abspath(__file__))


def _start_tracing() -> None:
    # Under a name of its own, so that the scraper can still import any `datapro`.
    package = sys.modules["_datapro_tracing"] = type(sys)("_datapro_tracing")
    package.__path__ = [os.path.dirname(_HERE)]
    folder = os.environ["DATAPRO_TRACE"]
    try:
        hooks = __import__("_datapro_tracing.hooks").hooks
        hooks.start(hooks.TraceWriter(folder, os.environ["DATAPRO_TRACE_CODE"].split(os.pathsep)))
    except Exception as error:
        with open(os.path.join(folder, "fault"), "w") as file:
            file.write(ascii(error))


def _run_the_one_that_this_hides() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if __name__ == "sitecustomize":
    with suppress(KeyError, OSError):  # a process that has outlived the run
        _start_tracing()
    _run_the_one_that_this_hides()
