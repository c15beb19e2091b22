"""Run another benchmark or the corpus's scoring script with prototypes that match every value.

python -m benchmarks.without_prototype benchmarks/verify_accuracy.py CORPUS
python -m benchmarks.without_prototype SCORE_PY repair
"""

import runpy
import sys
from dataclasses import replace

from datapro.patterns import learning
from datapro.patterns.learner import Pattern
from datapro.patterns.tokens import ANY

with_patterns = learning.with_patterns


def matching_everything(prototype, values):
    """The field keeps its kind, by which the other checks know what to compare."""
    learned = with_patterns(prototype, values)
    anything = (Pattern((ANY,), learned.examples),)
    return replace(learned, start=anything, end=anything, min_tokens=1, max_tokens=sys.maxsize) if values else learned


if __name__ == "__main__":
    learning.with_patterns = matching_everything
    sys.argv.pop(0)
    runpy.run_path(sys.argv[0], run_name="__main__")
