"""A new cleaning step or conversion needs no file but `cleaning.py`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import datapro
from datapro.wrappers.cleaning import CLEANING_KEYS, CONVERSIONS, STEPS

ADDITIONS = {
    "\nSTEPS = {\n": """
def without_prefix(found, prefix):
    return (text.removeprefix(prefix) for text in found)

def word_count(text):
    return len(re.findall("[a-z]+", text))

STEPS = {
    "prefix": CleaningStep(without_prefix, 'without "{}"', "take {} off its start"),
""",
    "\nCONVERSIONS = {\n": '\nCONVERSIONS = {\n"words": Conversion(word_count, "count them", gives_numbers=True),\n',
    "\n    split: str": "\n    prefix: str | None = None\n    split: str",
}
TRIAL = """
import json
import datapro
from datapro.wrappers.export import export_wrapper

page = "<h1>new: green tea</h1><p>42</p>"
fields = {"name": {"css": "h1", "prefix": "new: ", "convert": "words"}, "n": [{"css": "p", "convert": "words"}, "p"]}
wrapper = datapro.Wrapper(datapro.Wrapper({"fields": fields}).to_dict())
records = [wrapper.extract(datapro.Page(page))]
for style in ("parsel", "soup"):
    exec(export_wrapper(wrapper, style), module := {})
    records.append(module["extract"](page))
print(json.dumps([records, wrapper.describe("name"), export_wrapper(wrapper, "selectors")]))
"""


def test_a_step_and_a_conversion_added_to_one_file_are_stored_run_described_and_exported(tmp_path):
    shutil.copytree(Path(datapro.__file__).parent, tmp_path / "datapro")
    path = tmp_path / "datapro/wrappers/cleaning.py"
    source = path.read_text(encoding="utf-8")
    for place, addition in ADDITIONS.items():
        source = source.replace(place, addition)
    path.write_text(source, encoding="utf-8")

    records, described, selectors = json.loads(subprocess.check_output([sys.executable, "-c", TRIAL], cwd=tmp_path))

    assert records == [[{"name": 2, "n": 0}]] * 3
    assert described == 'h1, without "new: ", as words'
    assert 'then      take "new: " off its start\n  then      count them' in selectors


def test_every_cleaning_key_belongs_to_a_step_or_a_conversion():
    options = [key for key in CLEANING_KEYS if any(conversion.takes(key) for conversion in CONVERSIONS.values())]
    assert list(CLEANING_KEYS) == [*STEPS, "convert", *options]
