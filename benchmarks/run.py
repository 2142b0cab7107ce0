"""Prints every speed ratio, as a Markdown table: `python benchmarks/run.py [suite ...]`.

A suite is a file `suite_NAME.py` whose `ratios()` yields its rows. Each runs in its own process, on one core.
"""

import importlib
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SUITES = [path.stem.removeprefix("suite_") for path in sorted(HERE.glob("suite_*.py"))]


def run_suite(name):
    cores = sorted(os.sched_getaffinity(0))
    os.environ["OLGAME_BENCH_CORES"] = ",".join(map(str, cores))
    os.sched_setaffinity(0, cores[:1])  # before any library counts the cores for its threads
    for ratio in importlib.import_module(f"suite_{name}").ratios():
        target = f"≥ {ratio.at_least}" if ratio.at_least else f"≤ {ratio.at_most}" if ratio.at_most else ""
        print(
            f"| {ratio.work} | {ratio.value:.3g} | {target}{' MISSED' * (not ratio.met)} | {ratio.detail} |",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--suite"]:
        run_suite(sys.argv[2])
        sys.exit()
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"no suite {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    print("| Work | Ratio | Target | Times |\n|---|---:|---|---|", flush=True)
    for name in sys.argv[1:] or SUITES:
        subprocess.run([sys.executable, __file__, "--suite", name], check=True)
