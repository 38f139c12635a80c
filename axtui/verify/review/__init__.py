"""Diff review: deterministic rules over each changed file."""

import asyncio
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from axtui.files import decode
from axtui.verify.checks import Check
from axtui.verify.contract import Contract
from axtui.verify.digests import digest
from axtui.verify.findings import Finding
from axtui.verify.review import api, configuration, risks, tests
from axtui.verify.review.files import File, is_installed
from axtui.worktree import Change, Worktree, path_matcher

MAX_READ_BYTES = 2**20
FILES_AT_ONCE = 200


class DiffReview:
    """Remembers its last answer for each file, so that only what changed again is read again."""

    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._context = ""
        self._known: dict[Change, list[Finding]] = {}

    async def findings(
        self, changes: Sequence[Change], checks: list[Check], contract: Contract | None
    ) -> list[Finding]:
        """Blockers first."""
        context = digest([(check.command, check.behind) for check in checks], contract)
        known = {each: self._known[each] for each in changes if each in self._known and context == self._context}
        unseen = [change for change in changes if change not in known]
        for start in range(0, len(unseen), FILES_AT_ONCE):
            batch = unseen[start : start + FILES_AT_ONCE]
            sides = [(each.path, side) for each in batch if _is_read(each) for side in (each.old, each.new) if side]
            contents = iter(await self._worktree.contents(sides))
            known |= await asyncio.to_thread(self._review, batch, contents, checks, contract)
        self._context, self._known = context, known
        return sorted((each for change in changes for each in known[change]), key=lambda each: each.needs is None)

    def _review(
        self,
        changes: Sequence[Change],
        contents: Iterator[bytes | None],
        checks: list[Check],
        contract: Contract | None,
    ) -> dict[Change, list[Finding]]:
        scope, reviewed = _Scope(contract, self._worktree), {}
        for change in changes:
            file = _file(change, contents)
            found = [*scope.findings(change.path), *risks.findings(file)]
            if not is_installed(change.path):
                found += [*tests.findings(file), *configuration.findings(file, checks), *api.findings(file)]
            key = digest(change)[:12]
            path = change.path.encode(errors="replace").decode()
            reviewed[change] = [replace(finding, path=path, key=key) for finding in found]
        return reviewed


class _Scope:
    def __init__(self, contract: Contract | None, worktree: Worktree) -> None:
        self._allowed = path_matcher(contract.allowed_paths) if contract and contract.allowed_paths else None
        self._protected = path_matcher(contract.protected_paths) if contract and contract.protected_paths else None
        self._contract = contract and contract.path_in(worktree.root)

    def findings(self, path: str) -> Iterator[Finding]:
        if path == self._contract:
            yield Finding("configuration", "the contract itself changed", "approval")
        elif self._protected and self._protected(path):
            yield Finding("protected", "a protected path changed", "rework")
        elif self._allowed and not self._allowed(path):
            yield Finding("scope", "outside the allowed paths", "rework")


def _is_read(change: Change) -> bool:
    sides = [side for side in (change.old, change.new) if side]
    return all(side.size <= MAX_READ_BYTES for side in sides) and not is_installed(change.path)


def _file(change: Change, contents: Iterator[bytes | None]) -> File:
    if _is_read(change):
        old, new = (next(contents) if side else b"" for side in (change.old, change.new))
        if old is not None and new is not None:
            before, after = (decode(data).replace("\r\n", "\n") for data in (old, new))
            if "\0" not in before and "\0" not in after:
                return File(change, before, after, True)
    return File(change, "", "", False)
