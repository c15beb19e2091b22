import copy
import json

import pytest

import datapro
from datapro.documents import DocumentUnreadable
from tests.verification.shop import changed, column, products, shop_profile

BROKEN = changed(products(seed=1), "price", lambda row: row["stock"])


def small_profile():
    rows = [{name: row[name] for name in ("title", "price", "image")} for row in products(12)]
    return datapro.learn(rows[:6], key="image").updated(rows[6:]), rows


def test_a_profile_is_saved_as_versioned_json_and_loads_equal(tmp_path):
    profile = shop_profile().updated(products(seed=2))
    profile.save(tmp_path / "shop.json")
    document = json.loads((tmp_path / "shop.json").read_text(encoding="utf-8"))
    assert (document["format"], document["version"]) == ("datapro.profile", 2)
    loaded = datapro.Profile.load(tmp_path / "shop.json")
    assert (loaded.to_dict(), str(loaded)) == (document, str(profile))
    assert loaded.verify(BROKEN) == profile.verify(BROKEN)


def test_a_stored_verdict_still_finds_its_rows():
    verdict = shop_profile().verify(BROKEN)
    stored = datapro.Verdict.from_dict(json.loads(json.dumps(verdict.to_dict())))
    assert stored == verdict
    assert shop_profile().offending_rows(stored.findings[0], BROKEN) == list(range(60))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "not valid JSON"),
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "[]", "not a saved profile"),
        (lambda text: text.replace("datapro.profile", "datapro.wrapper"), "not a saved profile"),
        (lambda text: text.replace('"version": 1', '"version": 2', 1), "Upgrade DataPro"),
        (lambda text: text.replace('"accepted"', '"excepted"'), "damaged"),
        (lambda text: text.replace('"kind": "money"', '"kind": "mony"'), "damaged"),
        (lambda text: text.replace('"snapshot"', '"daily"'), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_by_name(tmp_path, damage, message):
    path = tmp_path / "shop.json"
    shop_profile().save(path)
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(DocumentUnreadable, match=rf"shop\.json.*{message}"):
        datapro.Profile.load(path)


def test_a_missing_file_is_refused_by_name(tmp_path):
    with pytest.raises(DocumentUnreadable, match=r"Cannot read .*shop\.json"):
        datapro.Profile.load(tmp_path / "shop.json")


def places(node, path=()):
    """The path of each part of a document, leaving out all but the first of many parts that are alike."""
    is_uniform = isinstance(node, list) or path[-1:] in [("sample",), ("options",), ("aspects",)]
    parts = list(node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ())
    for name, part in parts[:1] if is_uniform and path != ("fields",) else parts:
        yield (*path, name)
        yield from places(part, (*path, name))


@pytest.mark.parametrize("junk", [None, "", -1, []])
def test_damage_anywhere_is_refused_on_loading_or_does_no_harm(junk):
    profile, rows = small_profile()
    document, run = profile.to_dict(), datapro.Run(rows)
    refused = 0
    for *parents, name in places(document):
        damaged = node = copy.deepcopy(document)
        for parent in parents:
            node = node[parent]
        node[name] = junk
        try:
            loaded = datapro.Profile.from_dict(damaged)
        except DocumentUnreadable:
            refused += 1
        else:
            assert loaded.verify(run).rows == len(rows)
            assert "field" in str(loaded)
    assert refused > 50


def test_a_profile_from_another_edition_of_the_checks_still_judges():
    document = shop_profile().to_dict()
    for field in document["fields"]:
        field["traits_edition"] = 0
        field["accepted"][0]["aspects"] = {}
    profile = datapro.Profile.from_dict(document)
    assert profile.verify(products(seed=1)).ok
    assert profile.verify(BROKEN).failed_fields == ["price"]


def test_secrets_in_urls_are_not_kept():
    profile = datapro.learn(column(f"https://ann:hunter2@a.example/p/{n}?api_key=s3cr3t{n}" for n in range(30)))
    verdict = profile.verify(column(f"https://b.example/{n}?token=s3cr3t{n}" for n in range(30)))
    kept = json.dumps([profile.to_dict(), verdict.to_dict()])
    assert verdict.status == "fail"
    assert "hunter2" not in kept
    assert "s3cr3t" not in kept


def test_a_profile_of_articles_stays_small():
    profile = datapro.learn(column(f"{row['about']} " * 200 for row in products(200)))
    assert len(json.dumps(profile.to_dict())) < 300_000
