"""DataPro's Prefect flows. They only sequence calls to the engine."""

import importlib
import os
from typing import TYPE_CHECKING

from datapro_flows.environment import NO_TELEMETRY

if TYPE_CHECKING:
    from datapro_flows.learning import learn
    from datapro_flows.maintenance import maintain
    from datapro_flows.records import check_records
    from datapro_flows.verification import fleet, verify

__all__ = ["check_records", "fleet", "learn", "maintain", "verify"]

# Prefect reads its settings once, when it is imported, and that import can itself send an event.
for _name, _value in NO_TELEMETRY.items():
    os.environ.setdefault(_name, _value)

_HOMES = {
    "check_records": "records",
    "fleet": "verification",
    "learn": "learning",
    "maintain": "maintenance",
    "verify": "verification",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'datapro_flows' has no attribute {name!r}")
        return getattr(importlib.import_module(f"datapro_flows.{_HOMES[name]}"), name)
