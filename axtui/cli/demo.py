"""`axtui demo`: the real client, runtime and tools, with a scripted model, on a throwaway project."""

import argparse
import asyncio
import tempfile
from contextlib import aclosing
from pathlib import Path
from typing import Any

from axtui.cli import SUBCOMMANDS
from axtui.cli.output import report
from axtui.cli.terminal import held_terminal
from axtui.demo.project import FIRST_PROMPT, create_sample
from axtui.demo.script import ScriptedModel
from axtui.features.assembly import open_runtime
from axtui.ui.launch import Ending, run_client
from axtui.ui.opening import Opening

NOTICE = (
    "This is the demo. The model is a script and understands only a little, but the runtime and tools are real, "
    "and they work on a throwaway project that is deleted when you quit."
)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui demo", description=SUBCOMMANDS["demo"])
    parser.add_argument("--speed", type=float, default=1, help="2 plays the script twice as fast")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    with held_terminal() as shell_attributes, tempfile.TemporaryDirectory(prefix="axtui-demo-") as folder:
        ending = asyncio.run(_run(Path(folder), max(options.speed, 0.01), shell_attributes))
    if ending.last_words:
        report(ending.last_words)
    return ending.exit_code


async def _run(folder: Path, speed: float, shell_attributes: list[Any]) -> Ending:
    project = create_sample(folder / "shop")
    flags = {"model": ScriptedModel.name, "permission_mode": "accept-edits"}
    runtime = open_runtime(project, flags, data_folder=folder / "data", connect=lambda settings: ScriptedModel(speed))
    async with aclosing(runtime):
        return await run_client(runtime.new_session(), Opening(FIRST_PROMPT, (NOTICE,)), shell_attributes)
