from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from datapro.verification.diff import diff_tables
from datapro.verification.table.table import as_table
from datapro.verification.tuning import UNTUNED

ROWS = st.lists(st.fixed_dictionaries({"id": st.sampled_from(["a", "b", "c", ""]), "n": st.sampled_from("123")}))


def counted(rows):
    return Counter((row["id"], row["n"]) for row in rows)


@given(ROWS, ROWS, st.sampled_from([(), ("id",)]))
def test_a_diff_turns_the_old_run_into_the_new_with_any_repeated_or_blank_keys(old, new, key):
    diff = diff_tables(as_table(old), as_table(new), key, UNTUNED)
    changed = list(diff.changed_items())
    gone = counted(old[at] for at in diff.removed) + Counter((c.key["id"], c.fields["n"][0]) for c in changed)
    came = counted(new[at] for at in diff.added) + Counter((c.key["id"], c.fields["n"][1]) for c in changed)
    assert (gone, came) == (counted(old) - counted(new), counted(new) - counted(old))
    assert all(item.key["id"] for item in changed)
    if key:
        assert {old[at]["id"] for at in diff.removed} & {new[at]["id"] for at in diff.added} <= {""}
