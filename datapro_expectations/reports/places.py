"""Where each page is, from the top of the site. Prefect's artifacts and people's bookmarks rely on these paths."""

FLEET = "index.html"
FOLDERS = ("sources", "expectations", "urls", "validations", "repairs")


def source(name: str) -> str:
    return f"sources/{name}.html"


def baseline(name: str) -> str:
    return f"expectations/{name}.html"


def urls(name: str) -> str:
    return f"urls/{name}.html"


def run(name: str, run_id: int) -> str:
    return f"validations/{name}/{run_id}.html"


def validation(name: str, run_id: int) -> str:
    """GX's result of a run, from which its page can be written again."""
    return f"validations/{name}/{run_id}.json"


def repair(name: str, repair_id: int) -> str:
    return f"repairs/{name}/{repair_id}.html"
