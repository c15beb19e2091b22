def assert_as_released(verdict, released, name):
    """The same status and fields at fault, and every finding of the release. A later one may find more."""
    assert verdict["status"] == released["status"], name
    assert sorted(verdict["failed_fields"]) == sorted(released["failed_fields"]), name
    found = [[finding["code"], finding["field"], finding["severity"]] for finding in verdict["findings"]]
    assert [finding for finding in released["findings"] if finding not in found] == [], name
