"""Runs a program under a time limit, and afterwards ends everything that it started.

axtui's commands lead sessions of their own, and daemons leave their parents, so no process group covers the tree.
On Linux this process adopts the orphans. Elsewhere they are known by a mark in their environment.
Only one program may run at a time: every child that this process gains meanwhile counts as that program's.
"""

import asyncio
import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from axtui.ids import new_id
from axtui.tools.process import GRACE_SECONDS, Process

_MARK = "AXTUI_EVAL_PROCESS"
_PR_SET_CHILD_SUBREAPER = 36
_KEPT_ERROR_BYTES = 4096


@dataclass(frozen=True)
class Exit:
    code: int | None
    """None if the program was stopped or ran out of time."""
    milliseconds: int
    errors: str
    """The end of its standard error."""


async def run_tree(
    argv: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    stop: asyncio.Future[None],
    given: bytes = b"",
    on_output: Callable[[bytes], None] = lambda chunk: None,
) -> Exit:
    errors = bytearray()

    def keep_last(chunk: bytes) -> None:
        errors.extend(chunk)
        del errors[:-_KEPT_ERROR_BYTES]

    tree = _Tree()
    try:
        start = time.perf_counter()
        process = Process(argv, folder, {**variables, _MARK: tree.mark}, on_output, keep_last, takes_input=True)
        try:
            process.send(given, last=True)
            await asyncio.wait([process.exited, stop], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            code, milliseconds = process.exit_code, max(1, round(1000 * (time.perf_counter() - start)))
        finally:
            await tree.end(process.pid)
            await process.end()
    finally:
        _adopt_orphans(False)
    return Exit(code, milliseconds, errors.decode(errors="replace").strip())


def _adopt_orphans(adopt: bool) -> bool:
    if sys.platform != "linux":
        return False
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(adopt), 0, 0, 0) == 0)


class _Tree:
    """Made just before the program starts."""

    def __init__(self) -> None:
        self.mark = new_id("tree")
        self._strangers = set(psutil.Process().children())
        self._adopting = _adopt_orphans(True)
        self._members: set[psutil.Process] = set()

    async def end(self, root: int) -> None:
        """SIGTERM once, then SIGKILL for what outlasts the grace. Gives up on what that cannot end."""
        start, warned = time.monotonic(), set[psutil.Process]()
        while (living := self._living()) and (spent := time.monotonic() - start) < 2 * GRACE_SECONDS:
            late = spent >= GRACE_SECONDS
            for member in living if late else living - warned:
                with suppress(psutil.Error):
                    member.send_signal(signal.SIGKILL if late else signal.SIGTERM)
            warned |= living
            await asyncio.sleep(0.02)
        for member in self._members:
            with suppress(psutil.Error, ChildProcessError):
                if member.pid != root and member.ppid() == os.getpid():  # `Process` reaps the root.
                    os.waitpid(member.pid, os.WNOHANG)

    def _living(self) -> set[psutil.Process]:
        found = set(psutil.Process().children()) - self._strangers
        if not self._adopting:
            found |= {each for each in psutil.process_iter(["environ"]) if self._marked(each.info["environ"])}
        fresh = found - self._members
        for parent in found:
            with suppress(psutil.Error):
                self._members.update(parent.children(recursive=True))
        self._members |= found
        # One that has died since the search may have left a child, so each new one earns another search.
        return fresh | set(filter(_alive, self._members))

    def _marked(self, variables: Mapping[str, str] | None) -> bool:
        return (variables or {}).get(_MARK) == self.mark


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
