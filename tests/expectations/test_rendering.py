"""The expectations in a Data Docs site with GX's own view."""

import logging

import great_expectations as gx
import lxml.html
import pytest

import datapro
from datapro_expectations import build_suite
from tests.expectations.contexts import as_batch, checkpoint_of
from tests.expectations.shop import products

MARKUP = "<img id=planted src=x>{{ 7*191 }} $column"


@pytest.fixture
def pages(tmp_path, caplog):
    """The suite's page and the result's. GX only logs a renderer's errors."""
    context = gx.get_context(project_root_dir=tmp_path, mode="file")
    suite = build_suite(datapro.learn([row | {"note": f"{MARKUP} {row['sku']}"} for row in products()]), "shop")
    checkpoint = checkpoint_of(context, suite, actions=[gx.checkpoint.UpdateDataDocsAction(name="docs")])
    rows = [row | {"price": f"{row['price'][1:]} EUR", "note": MARKUP} for row in products(seed=1)]
    checkpoint.run(batch_parameters=as_batch([{name: row[name] for name in row if name != "link"} for row in rows]))
    assert [record.message for record in caplog.records if record.levelno >= logging.WARNING] == []
    site = tmp_path / "gx/uncommitted/data_docs/local_site"
    return [lxml.html.parse(path).getroot() for path in sorted(site.glob("*/**/*.html"))]


def test_patterns_and_evidence_show_as_text(pages):
    suite, result = (" ".join(page.body.text_content().split()) for page in pages)
    assert "Values must match their prototype. Values are MONEY($N) (100%)." in suite
    assert "Import datapro_expectations before loading this suite" in suite
    assert "price: 60 of 60 values do not match the prototype: they are written as N EUR" in result
    assert "<MONEY($N)> 100% 0%" in result
    assert "link: The field is gone" in result
    assert MARKUP in result
    for page in pages:
        assert not page.cssselect("#planted")
        assert "datapro.field" not in page.body.text_content()
