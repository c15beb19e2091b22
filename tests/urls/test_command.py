import json
import re

import pytest

from datapro import DataProError, UrlModel
from datapro.sources.project import Project
from tests.projects import configure, datapro
from tests.urls.shop import TeaPages


@pytest.fixture
def teas(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DATAPRO_PROJECT", raising=False)
    return TeaPages(site)


@pytest.fixture
def learned(teas):
    start, like = teas.crawl.values()
    return datapro("urls", "learn", "teas", "--start", start, "--like", like, "--name", f"tea={like}")


def test_learn_starts_a_project_and_lists_the_classes(teas, learned, tmp_path):
    assert learned.exit_code == 0
    assert learned.stdout.replace(teas.site.url.removeprefix("http://"), "shop").splitlines()[:5] == [
        "teas: 8 classes among 82 links of 3 hubs. 24 of them would be fetched by a run.",
        "Links  Hubs  Runs     Name  Prototype",
        "24     3                    shop/cart/add/{number}",
        "24     3                    shop/reviews/{number}",
        "24     3     fetched  tea   shop/tea/{number}",
    ]
    assert teas.asked() == []
    assert Project(tmp_path).source("teas").crawl.like == (teas.crawl["like"],)


def test_learning_again_keeps_the_names_and_the_other_settings(teas, learned, tmp_path):
    result = json.loads(datapro("urls", "learn", "teas", "--max-hubs", 2, "--json").stdout)
    assert [(one["name"], one["links"]) for one in result["classes"] if one["wanted"]] == [("tea", 16)]
    assert "raise max_hubs" in result["notes"][0]
    assert Project(tmp_path).source("teas").crawl.model_fields_set == {"start", "like", "max_hubs"}


def test_a_crawl_is_saved_and_learned_from_later(teas, tmp_path):
    result = datapro("urls", "crawl", "teas", "--start", teas.crawl["start"], "-o", "hubs.json")
    assert "3 hubs with 82 distinct links, from 3 requests." in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["hubs.json"]
    teas.site.requests.clear()
    assert "8 classes among 82 links" in datapro("urls", "learn", "teas", "--saved", "hubs.json").stdout
    assert teas.site.requests == []


def test_classify_requests_nothing(teas, learned):
    url, links = teas.site.url, "/tea/7\n\n../reviews/7\nmailto:ann@shop.example\n\x1b[2J:\n"
    teas.site.requests.clear()
    every = datapro("urls", "classify", "teas", "--base", f"{url}/list/1", input=links).stdout
    assert every.splitlines()[:3] == [
        f"tea  {url}/tea/7",
        f"{url.removeprefix('http://')}/reviews/{{number}}  {url}/reviews/7",
        "-  mailto:ann@shop.example",
    ]
    assert "\x1b" not in every
    assert datapro("urls", "classify", "teas", "--base", url, "--only", "tea", input=links).stdout == f"{url}/tea/7\n"
    assert json.loads(datapro("urls", "classify", "teas", f"{url}/nope/a/b", "--json").stdout)["urls"] == [
        {"url": f"{url}/nope/a/b", "prototype": None, "name": None}
    ]
    assert teas.site.requests == []


def test_show_exports_a_regex_a_model_and_the_pictures(teas, learned, tmp_path):
    regex = datapro("urls", "show", "teas", "--regex", "tea").stdout.strip()
    assert re.search(regex, f"{teas.site.url}/tea/7")
    assert not re.search(regex, f"{teas.site.url}/reviews/7")
    assert datapro("urls", "show", "teas", "--svg", "pictures", "-o", "model.json").exit_code == 0
    assert sorted(path.name for path in tmp_path.glob("pictures/*")) == ["histogram.svg", "tree.svg"]
    assert list(UrlModel.load("model.json").names) == ["tea"]
    assert "Std. dev." in datapro("urls", "show", "model.json", "--features").stdout
    assert "--force" in datapro("urls", "show", "teas", "-o", "model.json").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn teas", "There is no datapro.yaml"),
        ("learn teas --start shop.example", "crawl.start: give a whole address"),
        ("learn teas --keyword red", "with --search"),
        ("learn teas --like URL/tea/100", "say where the hubs are"),
        ("learn teas --search URL", "There is no form"),
        ("learn teas --start URL/about", "Too few hubs"),
        ("learn teas --start URL/nothing", "status 404"),
        ("learn teas --saved nothing", "No file or folder matches"),
        ("learn URL --start URL/list/1", "cannot name a source"),
        ("show nothing.json", "Cannot read nothing.json"),
        ("classify nothing.json --base nowhere", "is no web address"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing_behind(teas, tmp_path, arguments, message):
    result = datapro("urls", *arguments.replace("URL", teas.site.url).split())
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_a_source_that_is_not_ready_says_what_it_lacks(teas, tmp_path):
    configure(tmp_path, {"teas": {"file": "teas.csv"}})
    assert "has no `crawl:`" in datapro("urls", "learn", "teas").stderr
    assert "has no URL classes yet" in datapro("urls", "show", "teas").stderr


def test_a_bad_schedule_is_refused(teas, tmp_path):
    with pytest.raises(DataProError, match=r"crawl\.schedule: 'often' is not a schedule"):
        configure(tmp_path, {"teas": {"crawl": teas.crawl | {"schedule": "often"}}})
