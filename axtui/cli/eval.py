"""`axtui eval`: paired experiments. Records and comparisons go to stdout, and progress to stderr."""

import argparse
import gc
from pathlib import Path

import msgspec

from axtui.cli import SUBCOMMANDS
from axtui.cli.output import complain, print_json, printable, report


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui eval", description=SUBCOMMANDS["eval"])
    verbs = parser.add_subparsers(dest="verb", required=True)
    validating = verbs.add_parser("validate", help="check a manifest and its oracles, with no model")
    running = verbs.add_parser("run", help="run every attempt, and print a record of each as it ends")
    for verb in validating, running:
        verb.add_argument("manifest", metavar="MANIFEST", type=Path, help="holds code, so it must be one you trust")
    comparing = verbs.add_parser("compare", help="compare the two arms of a finished run")
    comparing.add_argument("runs", metavar="RUNS", type=Path, help="the output of `axtui eval run`")
    comparing.add_argument("baseline", metavar="BASELINE", help="the name of one arm")
    comparing.add_argument("candidate", metavar="CANDIDATE", help="the name of the other")
    comparing.add_argument("--json", action="store_true", help="print every figure as JSON")
    comparing.add_argument("--gate", action="store_true", help="exit 1 unless every attempt of CANDIDATE passed")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    if options.verb == "compare":
        return _compare(options)
    import asyncio

    return asyncio.run(_carry_out(options))


def _compare(options: argparse.Namespace) -> int:
    from axtui.evals.comparison import compare
    from axtui.evals.records import read_records
    from axtui.evals.table import render

    gc.disable()  # Records and summaries are many and hold no cycles.
    try:
        comparison = compare(read_records(options.runs), options.baseline, options.candidate, options.gate)
    finally:
        gc.enable()
    if options.json:
        _print_json(comparison)
    else:
        print(printable(render(comparison)))
    return 1 if comparison.gate and not comparison.gate.passed else 0


async def _carry_out(options: argparse.Namespace) -> int:
    import asyncio
    import signal

    from axtui.evals.experiment import Experiment
    from axtui.evals.manifest import read_manifest

    experiment = Experiment(read_manifest(options.manifest), _settings_flags(), report)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            asyncio.get_running_loop().add_signal_handler(number, experiment.stop)
    await (experiment.run(_print_json) if options.verb == "run" else experiment.validate())
    if experiment.stopped:
        complain("interrupted")
        return 130
    return 0


def _settings_flags() -> list[str]:
    from axtui.cli.options import add_settings_flags

    flags = argparse.ArgumentParser(add_help=False)
    add_settings_flags(flags)
    return [f"--{name.replace('_', '-')}" for name in vars(flags.parse_args([]))]


def _print_json(value: object) -> None:
    print_json(msgspec.json.encode(value))
