"""Carries out a manifest, one attempt at a time."""

import asyncio
import os
import platform
from collections.abc import Callable, Collection, Iterator

from axtui import __version__
from axtui.errors import Invalid
from axtui.evals.agent import Agent, operator_settings
from axtui.evals.fixture import fresh_fixture
from axtui.evals.manifest import Arm, Manifest, Task
from axtui.evals.metrics import StreamCounter
from axtui.evals.oracles import Oracles, ask
from axtui.evals.records import Environment, Outcome, Plan, Record
from axtui.evals.tree import run_tree
from axtui.ids import now_ms
from axtui.providers.keys import secrets

_OUTCOMES: dict[int | None, Outcome] = {0: "completed", None: "timeout", 124: "timeout"}


def schedule(manifest: Manifest) -> Iterator[tuple[int, Task, Arm]]:
    """A pair runs back to back, and the arms take turns to go first, since the second may find a warm cache."""
    for repetition in range(1, manifest.repetitions + 1):
        for task in manifest.tasks:
            for arm in manifest.arms if repetition % 2 else reversed(manifest.arms):
                yield repetition, task, arm


class Experiment:
    def __init__(self, manifest: Manifest, settings_flags: Collection[str], report: Callable[[str], None]) -> None:
        settings = operator_settings()
        self._manifest = manifest
        self._report = report
        self._keys = secrets(settings)
        self._stop: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._agent = Agent(manifest, settings, settings_flags)
        self._oracles = Oracles(manifest, self._keys, self._stop)
        self._cohort = manifest.cohort()
        self._plan = Plan(len(manifest.tasks), manifest.repetitions, (manifest.arms[0].name, manifest.arms[1].name))
        self._environment = Environment(
            system=f"{platform.system()} {platform.release()}",
            machine=platform.machine(),
            cpus=os.cpu_count(),
            axtui=__version__,
            python=platform.python_version(),
            node=self._oracles.node_version,
            git=ask(["git", "--version"], "Fixtures").removeprefix("git version "),
        )

    @property
    def stopped(self) -> bool:
        return self._stop.done()

    def stop(self) -> None:
        if not self.stopped:
            self._stop.set_result(None)

    async def validate(self) -> None:
        faulty = 0
        for task in self._manifest.tasks:
            fault = await self._oracles.fault(task)
            if self.stopped:
                return
            faulty += fault is not None
            passes = "has no reference solution" if task.reference is None else "passes with its reference solution"
            self._report(f"{task.id}: {fault or f'fails untouched, {passes}'}")
        if faulty:
            raise Invalid(f"The oracle is wrong in {faulty} of {self._plan.tasks} tasks.")

    async def run(self, write: Callable[[Record], None]) -> None:
        self._agent.check_provider()
        await self.validate()
        total = 2 * self._plan.tasks * self._plan.repetitions
        for number, (repetition, task, arm) in enumerate(schedule(self._manifest), 1):
            if self.stopped:
                return
            record, complaint = await self._attempt(repetition, task, arm)
            write(record)
            result = _in_words(record) + (f": {self._without_keys(complaint)[:300]}" if complaint else "")
            self._report(f"[{number}/{total}] {task.id}, {arm.name}, repetition {repetition}: {result}")

    async def _attempt(self, repetition: int, task: Task, arm: Arm) -> tuple[Record, str]:
        """The record and, if the agent failed, what it said about that."""
        counter, verdict, seconds = StreamCounter(), None, self._manifest.timeout_ms / 1000
        with fresh_fixture(task.files) as fixture:
            self._agent.configure(fixture, arm)
            started_at, argv, prompt = now_ms(), self._agent.argv(arm), task.prompt.encode()
            ended = await run_tree(argv, fixture.folder, fixture.variables, seconds, self._stop, prompt, counter.feed)
            if ended.code == 0 and not self.stopped and fixture.folder.is_dir():
                verdict = await self._oracles.judge(task.oracle, fixture)
        outcome = "cancelled" if self.stopped else _OUTCOMES.get(ended.code, "failed")
        status, metrics = counter.totals(interrupted=outcome in ("timeout", "cancelled") or (ended.code or 0) > 128)
        record = Record(
            task_id=task.id,
            arm=arm.name,
            repetition=repetition,
            outcome=outcome,
            verified=outcome == "completed" and verdict is not None and verdict.code == 0,
            elapsed_ms=ended.milliseconds + (verdict.milliseconds if verdict else 0),
            verification_ms=verdict.milliseconds if verdict else None,
            exit_code=ended.code,
            oracle_exit_code=verdict.code if verdict else None,
            metrics_status=status,
            metrics=metrics,
            started_at=started_at,
            model=self._manifest.model,
            runtime_revision=self._manifest.runtime_revision,
            cohort=self._cohort,
            plan=self._plan,
            environment=self._environment,
        )
        return record, (counter.error or ended.errors.rpartition("\n")[2]) if outcome == "failed" else ""

    def _without_keys(self, text: str) -> str:
        for key in self._keys.values():
            text = text.replace(key, "[key]")
        return text


def _in_words(record: Record) -> str:
    words = {
        "completed": "passed" if record.verified else "did not pass",
        "failed": f"failed with exit code {record.exit_code}",
        "timeout": "timed out",
        "cancelled": "cancelled",
    }
    return f"{words[record.outcome]} after {record.elapsed_ms / 1000:.1f} s"
