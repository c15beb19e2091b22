from datetime import timedelta

import pytest
from prefect.utilities.importtools import import_object

from datapro import DataProError
from datapro.jobs.crawl.learn import load_model
from datapro_flows import names
from datapro_flows.plans import plan_deployments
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


def test_a_crawl_with_a_schedule_gets_a_deployment_of_the_flow(tmp_path):
    project = configure(tmp_path, {"teas": {"crawl": {"start": "https://shop.example/", "schedule": "every 7d"}}})
    (plan,) = (plan for plan in plan_deployments(project) if plan.entrypoint.startswith(learn_urls.fn.__module__))
    assert import_object(plan.entrypoint) is learn_urls
    assert (plan.parameters["source"], plan.schedule.interval) == ("teas", timedelta(days=7))
