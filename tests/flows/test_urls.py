import pytest

from datapro import DataProError
from datapro.sources.jobs.urls import load_model
from datapro_flows import names
from datapro_flows.urls import learn_urls
from tests.flows import reading
from tests.projects import configure
from tests.urls.shop import TeaPages


def test_the_flow_learns_the_classes_and_keeps_them_when_the_site_is_down(tmp_path, site, prefect, prefect_url):
    teas = TeaPages(site)
    project = configure(tmp_path / "classes", {"teas": {"crawl": teas.crawl, "fetch": {"retries": 0}}})
    prototypes = learn_urls("teas", str(project.root))
    assert f"{site.url.removeprefix('http://')}/tea/{{number}}" in prototypes
    assert teas.asked() == []
    assert "/tea/{number}" in (project.root / ".datapro/docs/urls/teas.html").read_text()

    site.pages["/list/1"] = (500, "Down")
    with pytest.raises(DataProError, match="No hub could be read"):
        learn_urls("teas", str(project.root))
    assert list(load_model(project, "teas").prototypes) == prototypes
    assert reading.states(prefect_url, names.URLS, project) == ["Completed", "Failed"]
