"""The results of a crawl's sources, as Scrapy's log and stats show them."""

from typing import Any

from datapro.wording import listed

_WORST_FIRST = ("error", "fail", "inconclusive", "skipped", "learned", "pass")

Result = dict[str, Any]


def reports_by_source(results: list[Result]) -> list[tuple[str, str]]:
    """Each status with the text to log. A first line that several sources share is said once."""
    alike: dict[tuple[str, str], dict[str, str]] = {}
    for result in results:
        first, _, rest = report_of(result).partition("\n")
        alike.setdefault((result["status"], first), {})[result["source"]] = rest
    reports = []
    for (status, first), rests in alike.items():
        details = [f"{name}: {rest}" if len(rests) > 1 else rest for name, rest in rests.items() if rest]
        reports.append((status, "\n".join([f"{listed(rests)}: {first}", *details])))
    return reports


def stats_by_source(results: list[Result]) -> Result:
    """Each source's own stats under its name, and the worst status of those that have ever had items."""
    in_use = [one for one in results if one["items"] or one["status"] != "skipped"] or results
    return {
        "status": min((one["status"] for one in in_use), key=_WORST_FIRST.index),
        "summary": " ".join(f"{one['source']}: {one['summary']}" for one in in_use),
        "items": sum(one["items"] for one in results),
        **{f"{one['source']}/{name}": value for one in results for name, value in stats_of(one).items()},
    }


def report_of(result: Result) -> str:
    return str(result.get("report", result["summary"]))


def stats_of(result: Result) -> Result:
    return {name: value for name, value in result.items() if name != "report"}
