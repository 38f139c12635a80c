"""The `axtui` command. Each subcommand is a module, imported only when it is asked for."""

import gc
import importlib
import io
import sys

from axtui.cli.stray_errors import put_stray_errors_in_words

SUBCOMMANDS = {
    "run": "answer one prompt without a screen",
    "demo": "try axtui with a scripted model on a throwaway project",
    "verify": "compute the verdict on the working tree, with no model",
    "serve": "offer the HTTP API, without a screen",
    "steer": "correct the session that is listening in this folder",
    "eval": "run or compare a paired evaluation",
    "skill": "propose, validate, promote or retire skill candidates",
    "session": "list, export or delete stored sessions, or print their events",
    "trust": "let this folder's own settings apply in full, or take that back",
    "doctor": "check the terminal, settings, provider and tools, and say what to fix",
    "schema": "print the JSON Schema of axtui.json",
    "completion": "print a completion script for bash, zsh, fish or tcsh",
}


def main() -> int:
    arguments = sys.argv[1:]
    name = arguments.pop(0) if arguments and arguments[0] in SUBCOMMANDS else "screen"
    if name == "screen":
        gc.disable()  # until the first paint: start-up makes little garbage and many objects
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a locale that lacks a character
    put_stray_errors_in_words()
    try:
        return int(importlib.import_module(f"axtui.cli.{name}").main(arguments))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except Exception as error:
        from axtui.cli.output import complain
        from axtui.runtime.faults import explain

        complain(explain(error))
        return 1
