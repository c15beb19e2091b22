"""The CPU time of learning and checking, as ratios to pandas and to stock GX in the same run.

python -m benchmarks.verify_speed CORPUS [--only verify,gx,learn,keyed] [--distinct number] [--python-strings]
"""

import argparse
import gzip
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import datapro
from datapro.patterns.tokens import lineage, token_type
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.quantities import read_quantity

REPEATS = 5


def real_rows(corpus, rows, seed, distinct):
    """Rows drawn from the first site with five fields, whose most varied text or number is then made all distinct."""
    sites = json.loads(gzip.decompress((corpus / "columns/swde.json.gz").read_bytes()))
    site = pd.DataFrame(next(columns for columns in sites.values() if len(columns) == 5))
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.choice(site[name].to_numpy(dtype=object), rows) for name in site})
    serials = pd.Series(random.permutation(rows) + 10**7)
    if distinct == "number":
        frame[max(site, key=lambda name: site[name].str.isdecimal().mean())] = serials
    else:
        varied = max(site, key=lambda name: site[name].nunique() * site[name].str.len().mean())
        frame[varied] = frame[varied].fillna("") + " " + serials.astype(str)
    return frame


def keyed(frame, seed):
    """Each row as an item with a code, and a price that moves a little in one row of twenty."""
    codes, random = np.arange(len(frame)) + 10**7, np.random.default_rng(seed)
    prices = 5 + codes * 7919 % 9500 / 100
    prices *= np.where(random.random(len(frame)) < 0.05, random.uniform(0.9, 1.1, len(frame)), 1)
    return frame.assign(code=[f"TK-{code}" for code in codes], amount=prices.round(2))


def measure_keyed(corpus, folder):
    """The profile has followed three runs of the same million items, and the checked run has some junk."""
    rows, path = real_rows(corpus, 1_000_000, 3, "text"), folder / "keyed.csv"
    profile = datapro.learn_runs([keyed(rows, seed) for seed in range(3)], key="code")
    today = keyed(rows, 3)
    today.loc[::10_000, "code"] = "More"
    today.to_csv(path, index=False)
    today = pd.read_csv(path)
    print(profile.verify(today))
    verifying = cpu_seconds(lambda: profile.verify(today))
    report("verify 1,000,000 keyed rows / read_csv", verifying, cpu_seconds(lambda: pd.read_csv(path)), 3)


def cpu_seconds(work):
    """The least of a few tries, each with nothing remembered from the one before."""
    times = []
    for _ in range(REPEATS):
        for remembering in (read_date, read_quantity, token_type, lineage):
            remembering.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def stock_suite(frame):
    """A function that runs a null, a length and a regex check on each column."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations import expectations

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("frames").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite("stock")
    for name in frame:
        suite.add_expectation(expectations.ExpectColumnValuesToNotBeNull(column=name, mostly=0.5))
        suite.add_expectation(expectations.ExpectColumnValueLengthsToBeBetween(column=name, max_value=1000))
        suite.add_expectation(expectations.ExpectColumnValuesToMatchRegex(column=name, regex=r"^\S"))

    def validate():
        if not batch.validate(suite).success:
            raise SystemExit("The stock suite did not pass.")

    return validate


def report(what, ours, theirs, most):
    print(f"{what:58} {ours:7.2f} s / {theirs:7.2f} s = {ours / theirs:5.2f}  (at most {most})", flush=True)


def measure(corpus, folder, parts, distinct):
    files = {}
    for name, rows, seed in (("reference", 10_000, 1), ("tenth", 100_000, 2), ("all", 1_000_000, 3)):
        files[name] = folder / f"{name}.csv"
        real_rows(corpus, rows, seed, distinct).to_csv(files[name], index=False)
    tenth, whole = pd.read_csv(files["tenth"]), pd.read_csv(files["all"])
    profile = datapro.learn(pd.read_csv(files["reference"]))
    print(profile.verify(whole))
    verifying = cpu_seconds(lambda: profile.verify(whole))
    if "verify" in parts:
        report("verify 1,000,000 rows / read_csv", verifying, cpu_seconds(lambda: pd.read_csv(files["all"])), 3)
        report("verify 1,000,000 rows / 100,000 rows", verifying, cpu_seconds(lambda: profile.verify(tenth)), 12)
    if "gx" in parts:
        report("verify 1,000,000 rows / stock GX suite", verifying, cpu_seconds(stock_suite(whole)), 1)
    if "learn" in parts:
        learning = cpu_seconds(lambda: datapro.learn(tenth))
        report("learn 100,000 rows / read_csv", learning, cpu_seconds(lambda: pd.read_csv(files["tenth"])), 10)
        report("learn 1,000,000 rows / 100,000 rows", cpu_seconds(lambda: datapro.learn(whole)), learning, 12)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="verify,gx,learn,keyed")
    parser.add_argument("--distinct", choices=["text", "number"], default="text", help="the all-distinct field")
    parser.add_argument("--python-strings", action="store_true", help="hold text as pandas does without pyarrow")
    args = parser.parse_args()
    if args.python_strings:
        pd.set_option("mode.string_storage", "python")
    with tempfile.TemporaryDirectory() as folder:
        parts = set(args.only.split(","))
        if parts - {"keyed"}:
            measure(args.corpus, Path(folder), parts, args.distinct)
        if "keyed" in parts:
            measure_keyed(args.corpus, Path(folder))


if __name__ == "__main__":
    main()
