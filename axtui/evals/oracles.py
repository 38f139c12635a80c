"""Runs the oracles, and proves that they can tell a solved task from an untouched one."""

import asyncio
import subprocess
import sys
from collections.abc import Collection

from axtui.errors import Invalid
from axtui.evals.fixture import Fixture, fresh_fixture
from axtui.evals.manifest import File, Manifest, Oracle, Task
from axtui.evals.tree import Exit, run_tree


class Oracles:
    def __init__(self, manifest: Manifest, key_variables: Collection[str], stop: asyncio.Future[None]) -> None:
        self._seconds = manifest.timeout_ms / 1000
        self._key_variables = key_variables
        self._stop = stop
        self._node = ""
        self.node_version: str | None = None
        if any(task.oracle.javascript for task in manifest.tasks):
            # The real program, because a version manager's shim would not work from a fixture's home folder.
            answer = ask(["node", "--print", "process.versions.node + ' ' + process.execPath"], "JavaScript oracles")
            self.node_version, _, self._node = answer.partition(" ")

    async def judge(self, oracle: Oracle, fixture: Fixture) -> Exit:
        """An oracle runs what the model wrote, so it gets no keys. -P keeps that from shadowing its imports."""
        python = [sys.executable, "-P", "-B", "-c", oracle.python or ""]
        argv = [self._node, f"--eval={oracle.javascript}"] if oracle.javascript else python
        variables = {name: value for name, value in fixture.variables.items() if name not in self._key_variables}
        return await run_tree([*argv, str(fixture.folder)], fixture.folder, variables, self._seconds, self._stop)

    async def fault(self, task: Task) -> str | None:
        """What is wrong with the task's oracle. Each run has a fixture of its own, which it is free to spoil."""
        cases: list[tuple[str, list[File], int]] = [("on the untouched fixture", [], 1)]
        if task.reference is not None:
            cases.append(("on the reference solution", task.reference, 0))
        for where, changes, wanted in cases:
            with fresh_fixture(task.files) as fixture:
                fixture.write(changes)
                ended = await self.judge(task.oracle, fixture)
            if ended.code != wanted:
                did = "did not finish within timeoutMs" if ended.code is None else f"exited {ended.code}"
                said = "".join(f"\n    {line[:200]}" for line in ended.errors.splitlines()[-20:])
                return f"the oracle must exit {wanted} {where}, but {did}{said}"
        return None


def ask(argv: list[str], needed_for: str) -> str:
    """The output of a program that the evaluation cannot do without."""
    try:
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise Invalid(f"{needed_for} need a working `{argv[0]}` on the PATH.") from error
