"""The garbage collector belongs to the program that calls DataPro."""

import gc

import datapro
from datapro_cli.demo.shop import Tea, first_design, second_design


def test_library_calls_leave_the_garbage_collector_alone(monkeypatch):
    touched = []
    for name in ("disable", "enable", "freeze", "unfreeze", "set_threshold", "collect"):
        monkeypatch.setattr(gc, name, lambda *_, name=name: touched.append(name))
    teas = [Tea.numbered(n) for n in range(40)]
    records = [tea.record for tea in teas]

    profile = datapro.learn(records)
    wrapper = datapro.induce([(datapro.Page(first_design(teas)), records)])
    repaired = datapro.repair(profile, [datapro.Page(second_design(teas))], wrapper=wrapper)
    datapro.learn_urls([[f"https://shop.example/tea/{hub}{n}" for n in range(20)] for hub in range(1, 6)])

    assert profile.verify(repaired.wrapper.extract(datapro.Page(second_design(teas)))).ok
    assert touched == []
