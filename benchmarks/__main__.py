"""Runs the benchmarks and prints a Markdown table for each."""

import argparse
import importlib
import sys
from pathlib import Path

from benchmarks.stage import staged

GROUPS = ("start", "long_session", "large_input", "crowds", "repository", "features")
SCALES = (0.01, 1.0, 10.0)


def figure(value):
    return f"{value:,.0f}" if value >= 10 or isinstance(value, int) else f"{value:.1f}"


def run_group(name, scales, only, repository):
    """Each benchmark is a generator of (label, value). It gets a stage of its own for each size."""
    for benchmark in importlib.import_module(f"benchmarks.{name}").BENCHMARKS:
        if only and benchmark.__name__ not in only:
            continue
        large = getattr(benchmark, "large", None)
        sizes = [max(1, round(large * scale)) for scale in scales] if large else [None]
        table = {}
        for size in sizes:
            with staged(repository) as stage:
                for label, value in benchmark(stage, *([size] if size else [])):
                    table.setdefault(label, {})[size] = figure(value)
        if not table:
            continue
        print(f"\n| {benchmark.__doc__} | " + " | ".join(f"{size:,}" if size else "" for size in sizes) + " |")
        print("|---" + "|--:" * len(sizes) + "|")
        for label, row in table.items():
            print(f"| {label} | " + " | ".join(row.get(size, "") for size in sizes) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="GROUP[.BENCHMARK]", help=", ".join(GROUPS))
    parser.add_argument("--scales", type=float, nargs="+", default=SCALES, help="of each benchmark's large input")
    parser.add_argument("--repository", type=Path, help="a large git repository, to time beside the generated ones")
    options = parser.parse_args()
    sys.setswitchinterval(0.0002)  # the threads that take the times share this process with the model server
    for name in options.names or GROUPS:
        group, *only = name.split(".")
        if group not in GROUPS:
            parser.error(f"there is no group {group}")
        run_group(group, options.scales, only, options.repository and options.repository.resolve())


main()
