import pytest

import datapro
from tests.jobs.linked_shop import reviews_of


def rows(first, change=dict):
    return [{"code": f"T-{n}", "reviews": list(map(change, reviews_of(n)))} for n in range(first, first + 60)]


PROFILE = datapro.learn(rows(1000))


@pytest.mark.parametrize("first", range(1010, 1400, 60))
def test_other_nested_rows_of_the_same_kind_pass(first):
    assert PROFILE.verify(rows(first)).ok


@pytest.mark.parametrize(
    "change",
    [
        lambda review: {"text": review["text"]},
        lambda review: review | {"author": "guest"},
        lambda review: {"author": review["text"], "text": review["author"]},
    ],
)
def test_a_fault_in_one_nested_field_is_named_and_can_be_ignored_or_accepted(change):
    run = rows(1100, change)
    [finding] = [one for one in PROFILE.verify(run).findings if one.code == "nested_rows_changed"]
    assert (finding.field, finding.severity) == ("reviews", "critical")
    assert finding.message.startswith("In the nested rows, author: ")
    ignoring = PROFILE.verify(run, ignore=["reviews.author", "reviews.text"])
    assert finding.code not in [one.code for one in ignoring.findings]
    assert PROFILE.accepted(run).verify(rows(1130, change)).ok
