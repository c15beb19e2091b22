"""Where each page is, from the top of the site. Prefect's artifacts and people's bookmarks rely on these paths."""

FLEET = "index.html"
FLEET_LINES = "index.json"
OF_EACH_SOURCE = ("validations", "repairs", "wrappers")  # these have a folder for each
FOLDERS = ("sources", "expectations", "urls", *OF_EACH_SOURCE)


def source(name: str) -> str:
    return f"sources/{name}.html"


def freshness(name: str) -> str:
    return f"sources/{name}.css"


def wrapper(name: str, version: int) -> str:
    return f"wrappers/{name}/{version}.html"


def baseline(name: str) -> str:
    return f"expectations/{name}.html"


def urls(name: str) -> str:
    return f"urls/{name}.html"


def run(name: str, run_id: int) -> str:
    return f"validations/{name}/{run_id}.html"


def validation(name: str, run_id: int) -> str:
    """GX's result of a run, from which its page can be written again."""
    return f"validations/{name}/{run_id}.json"


def faults(name: str, run_id: int) -> str:
    return f"validations/{name}/{run_id}.csv"


def repair(name: str, repair_id: int) -> str:
    return f"repairs/{name}/{repair_id}.html"
