"""What a Prefect server knows, through its REST API."""

import requests
from requests.adapters import HTTPAdapter, Retry

from tests.processes import eventually

# The server answers 503 while its SQLite is locked, and Prefect's own client then tries again too.
WHILE_LOCKED = Retry(total=5, connect=0, read=False, status_forcelist=[503], allowed_methods=None, backoff_factor=0.5)


def ask(url, path, **query):
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=WHILE_LOCKED))
        reply = session.post(f"{url}/{path}", json=query, timeout=60)
    reply.raise_for_status()
    return reply.json()


def flow_runs(url, flow, project):
    """The runs that have started, oldest first."""
    found = ask(url, "flow_runs/filter", flows={"name": {"any_": [flow]}}, sort="START_TIME_ASC")
    return [run for run in found if run["parameters"].get("project") == str(project.root) and run["start_time"]]


def states(url, flow, project):
    return [run["state_name"] for run in flow_runs(url, flow, project)]


def artifacts(url, project):
    found = ask(url, "artifacts/filter", artifacts={"key": {"like_": f"datapro-{project.name}"}}, sort="CREATED_DESC")
    return {artifact["key"]: artifact["data"] for artifact in reversed(found)}


def events(url, project):
    wanted = {"event": {"prefix": ["datapro."]}, "resource": {"labels": {"datapro.project": project.name}}}
    return ask(url, "events/filter", filter=wanted | {"order": "ASC"})["events"]


def task_runs(url, flow_run, count):
    """In the order in which they started, once so many have ended. `after` names those that each one waited for."""

    def ended():
        found = ask(url, "task_runs/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})
        return len(found) >= count and all(task["end_time"] and task["state"] for task in found) and found

    tasks = sorted(eventually(ended), key=lambda task: task["start_time"])
    names = {task["id"]: task["name"] for task in tasks}
    return [task | {"after": [names[one["id"]] for one in task["task_inputs"].get("wait_for", ())]} for task in tasks]
