"""Runs one hook: a shell command with an event as JSON on its input."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from axtui.config.extensions import Hook
from axtui.tools.capture import plain
from axtui.tools.jobs import Jobs
from axtui.tools.process import shell_argv

OBJECTION = 2
"""The exit code by which a hook says no."""
KEPT_BYTES = 8000


@dataclass(frozen=True)
class Reply:
    output: str = ""
    objection: str = ""
    """Why the hook said no, if it did."""
    failure: str = ""
    """How it broke, if it did."""


class _Stream:
    """The start of one of a hook's outputs."""

    def __init__(self) -> None:
        self._data = b""

    def add(self, chunk: bytes) -> None:
        self._data += chunk[: KEPT_BYTES + 1 - len(self._data)]

    def __str__(self) -> str:
        text = plain(self._data[:KEPT_BYTES].decode(errors="replace")).strip()
        return f"{text}\n[The rest is left out.]" if len(self._data) > KEPT_BYTES else text


async def run_hook(jobs: Jobs, hook: Hook, event: dict[str, Any]) -> Reply:
    output, errors = _Stream(), _Stream()
    command = " ".join(hook.command.split())
    name = f"The {event['event']} hook `{command if len(command) <= 60 else command[:59] + '…'}`"
    try:
        process = jobs.spawn(shell_argv(hook.command), output.add, errors.add, takes_input=True)
    except OSError as error:
        return Reply(failure=f"{name} could not start: {error.strerror}.")
    try:
        # Not escaped, so that grep finds a word in any script. A lone surrogate becomes its JSON escape.
        process.send(f"{json.dumps(event, ensure_ascii=False)}\n".encode(errors="backslashreplace"), last=True)
        code = await asyncio.wait_for(process.wait(), hook.timeout)
    except TimeoutError:
        return Reply(failure=f"{name} did not finish within {hook.timeout:g} s.")
    finally:
        if process.exit_code is None:
            process.end()
    words = str(errors) or str(output)
    if code == OBJECTION:
        return Reply(objection=words or f"{name} said no, and gave no reason.")
    return Reply(failure=f"{name} failed with exit code {code}. {words}".strip()) if code else Reply(str(output))
