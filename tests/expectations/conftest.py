import pytest

import datapro
from tests.expectations.shop import products


@pytest.fixture(scope="package")
def profile():
    return datapro.learn_runs([products(seed=seed, per_page=10) for seed in (10, 10, 11, 12)], key=["sku"])
