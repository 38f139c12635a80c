"""Shows that a contract's checks can tell a solution from the base: they fail on one and pass on the other."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from axtui.errors import Invalid
from axtui.verify.checks import Check
from axtui.verify.contract import Contract
from axtui.verify.detection import VIRTUAL_ENVIRONMENTS
from axtui.verify.outcome import Outcome, outcome
from axtui.verify.running import Runner
from axtui.worktree import Snapshot, Worktree
from axtui.worktree.git import Git, GitFailed


@dataclass
class Trial:
    name: str
    must_fail_on_base: bool
    on_base: Outcome
    on_reference: Outcome

    @property
    def problem(self) -> str:
        if self.on_reference.result != "pass":
            return "it does not pass on the reference"
        if self.must_fail_on_base and self.on_base.result != "fail":
            return "it does not fail on the base"
        return ""


async def validate(
    worktree: Worktree, base: Snapshot, reference: str | None, contract: Contract, checks: list[Check], runner: Runner
) -> list[Trial]:
    """Each side runs in a copy. Without `reference`, the working tree is the solution."""

    async def outcomes(folder: Path) -> list[Outcome]:
        for name in (*VIRTUAL_ENVIRONMENTS, "node_modules"):
            if (worktree.root / name).is_dir() and not (folder / name).exists():
                (folder / name).symlink_to(worktree.root / name)
        return [outcome(check, *await runner.run(check, folder, contract)) for check in checks]

    async with _solution(worktree, base, reference) as folder:
        after = await outcomes(folder)
    async with worktree.materialised(base) as folder:
        before = await outcomes(folder)
    telling = [check.in_contract and not contract.checks[check.name].passes_on_base for check in checks]
    return list(map(Trial, (check.name for check in checks), telling, before, after))


@asynccontextmanager
async def _solution(worktree: Worktree, base: Snapshot, reference: str | None) -> AsyncIterator[Path]:
    """A folder is laid over the base, a patch is applied to it, and anything else names a revision."""
    path = Path(reference) if reference and Path(reference).is_absolute() else None
    start = base if path else await (worktree.revision(reference) if reference else worktree.snapshot())
    async with worktree.materialised(start) as folder:
        if path and path.is_dir():
            skipped = shutil.ignore_patterns(".git", "__pycache__")
            await asyncio.to_thread(shutil.copytree, path, folder, ignore=skipped, dirs_exist_ok=True)
        elif path:
            try:
                apart = {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
                await asyncio.to_thread(lambda: Git(folder, "apply", str(path), environment=apart).output())
            except GitFailed as error:
                raise Invalid(f"{path} does not apply to the base: {error}") from error
        yield folder
