"""A program written against a release keeps working."""

from pathlib import Path

import pytest

import datapro
from tests.releases.surface import surface


@pytest.fixture(scope="module")
def today():
    return surface(Path(__file__).parents[2])


def accepts_the_same_calls(old, new):
    """Positions stay, named parameters stay with their defaults, and whatever is new has a default."""
    positional = [parameter for parameter in old if not parameter.startswith("*")]
    before, after = ({parameter.removeprefix("*, ") for parameter in side} for side in (old, new))
    return new[: len(positional)] == positional and before <= after and all("=" in one for one in after - before)


@pytest.mark.parametrize(
    ("new", "accepts"),
    [
        (["a", "b=1", "*, c=2"], True),
        (["a", "b=1", "d=0", "c=2"], True),
        (["a", "b=1", "*, c=2", "*, d"], False),
        (["a", "*, b=1", "*, c=2"], False),
        (["a", "d=0", "b=1", "*, c=2"], False),
        (["a", "b=1", "*, c=3"], False),
        (["a", "b=1"], False),
    ],
)
def test_the_comparison_of_signatures(new, accepts):
    assert accepts_the_same_calls(["a", "b=1", "*, c=2"], new) == accepts


def test_python_names_and_arguments(release, today):
    released = release.read("surface.json")["python"]
    assert [name for name in released if name not in today["python"]] == []
    changed = {
        name: today["python"][name]
        for name, parameters in released.items()
        if parameters is not None and not accepts_the_same_calls(parameters, today["python"][name])
    }
    assert changed == {}


def test_commands_and_flags(release, today):
    for command, released in release.read("surface.json")["commands"].items():
        now = today["commands"][command]
        assert [fact for fact in released if fact not in now and not fact.endswith("is required")] == [], command
        assert [fact for fact in now if fact not in released and fact.endswith("is required")] == [], command


@pytest.mark.parametrize("kind", ["settings", "names", "scripts"])
def test_settings_and_other_names(release, today, kind):
    assert set(release.read("surface.json")[kind]) <= set(today[kind])


def test_the_codes_of_findings_can_still_be_tuned(release):
    codes = {finding["code"] for verdict in release.read("verdicts.json").values() for finding in verdict["findings"]}
    codes |= {"rows_unread", "canary_failed", "rows_per_page", "placeholder", "stale", "unknown_field"}
    codes |= {"looks_different", "patterns_changed"}
    rows = release.read("runs.json")["price blank"]
    assert datapro.Profile.load(release.files / "profile.json").verify(rows, fields={"*": {"allow": codes}}).ok
