"""The names by which Prefect knows DataPro's flows, deployments and events. Users' automations rely on them."""

import hashlib
import re

LEARN = "datapro-learn"
VERIFY = "datapro-verify"
FLEET = "datapro-fleet"
MAINTAIN = "datapro-maintain"
APPROVE = "datapro-approve"
WATCH = "datapro-watch"
URLS = "datapro-urls"
FLOWS = (LEARN, VERIFY, FLEET, MAINTAIN, APPROVE, WATCH, URLS)

FAILED = "datapro.verification.failed"
VERIFICATION_EVENTS = {
    "pass": "datapro.verification.passed",
    "fail": FAILED,
    "inconclusive": "datapro.verification.inconclusive",
    "error": "datapro.verification.errored",
}
PROPOSED = "datapro.repair.proposed"
PATCHED = "datapro.patch.proposed"
APPLIED = "datapro.repair.applied"


def resource(project: str, source: str) -> dict[str, str]:
    """What an event is about."""
    return {"prefect.resource.id": f"datapro.source.{source}", "datapro.project": project}


def source_deployment(project: str, source: str) -> str:
    return f"{project}-{source}"


def artifact_key(*parts: str) -> str:
    """A key holds only lower-case letters, digits and dashes. The digest keeps a_b apart from a-b."""
    name = "-".join(("datapro", *parts))
    key = re.sub(r"[^a-z0-9-]", "-", name)
    return key if key == name else f"{key}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
