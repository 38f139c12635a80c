"""The candidate: the working tree's content, less what checks left behind.

- A file that appeared while a check ran is that check's leftover, for as long as it has the content it was left with.
- Source code is never a leftover, since someone may have saved it meanwhile. Nor is what configures a check.
- A tool's cache always is.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from axtui.verify.evidence import Tree
from axtui.verify.ledger import Ledger
from axtui.verify.review.configuration import may_configure
from axtui.worktree import Change, Snapshot, Worktree
from axtui.worktree.values import digest_of

ANY_CONTENT = "*"

_CACHE = re.compile(
    r"(?:^|/)(?:__pycache__/[^/]+\.pyc|\.(?:pytest|mypy|ruff)_cache/.*|\.coverage|\.eslintcache|[^/]+\.tsbuildinfo)$"
)
_SOURCE = re.compile(r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|c|cc|cpp|h|java|rb|sh)$")
_BUILT = re.compile(r"(?:^|/)(?:build|dist|out|target|coverage|htmlcov|node_modules|\.[^/]+)/")


def _may_be_output(path: str) -> bool:
    return not may_configure(path) and bool(_BUILT.search(path) or not _SOURCE.search(path))


@dataclass
class Candidate:
    snapshot: Snapshot
    leftovers: frozenset[str]
    digest: str
    restricted: dict[tuple[str, ...], str] = field(default_factory=dict)

    @property
    def tree(self) -> Tree:
        return Tree(self.snapshot.head, self.digest)


class Candidates:
    def __init__(self, worktree: Worktree, ledger: Ledger) -> None:
        self._worktree, self._ledger = worktree, ledger
        self._latest: tuple[dict[str, str], Candidate] | None = None
        self._committed: tuple[str, str] | None = None

    async def now(self, base: Snapshot | None = None, seen: Snapshot | None = None) -> Candidate:
        """With `base`, it also learns of caches that other commands have written since. `seen` was just taken."""
        snapshot, known = seen or await self._worktree.snapshot(), self._known()
        if base:
            changes = await self._worktree.changes(base, snapshot)
            self._learn(known, {change.path: ANY_CONTENT for change in changes if _CACHE.search(change.path)})
        return await self._of(snapshot, known)

    async def after_check(self, before: Candidate) -> tuple[Candidate, list[Change]]:
        """The candidate now, and what has changed in it since `before`."""
        snapshot, known = await self._worktree.snapshot(), self._known()
        left, others = {}, []
        for change in await self._worktree.changes(before.snapshot, snapshot):
            path = change.path
            if _CACHE.search(path):
                left[path] = ANY_CONTENT
            elif path in known or (change.old is None and _may_be_output(path)):
                left[path] = change.new.id if change.new else ""
            else:
                others.append(change)
        self._learn(known, left)
        return await self._of(snapshot, known), others

    def written_since(self, written: Mapping[bytes, int], candidate: Candidate) -> list[str]:
        """The candidate's files that were written after `Worktree.written` was this, whatever their content."""
        paths = (os.fsdecode(path) for path, _ in self._worktree.written.items() - written.items())
        return sorted(path for path in paths if path not in candidate.leftovers and not _CACHE.search(path))

    async def inputs(self, candidate: Candidate, globs: tuple[str, ...]) -> str:
        """The digest of the files that match. Globs that match nothing are a mistake, so then everything counts."""
        if globs and globs not in candidate.restricted:
            found = await self._worktree.digest(candidate.snapshot, globs, candidate.leftovers)
            candidate.restricted[globs] = candidate.digest if found == digest_of(0) else found
        return candidate.restricted.get(globs, candidate.digest)

    async def is_clean(self, candidate: Candidate) -> bool:
        if (head := candidate.snapshot.head) is None:
            return False
        if self._committed is None or self._committed[0] != head:
            self._committed = head, (await self._worktree.revision(head, candidate.snapshot)).digest
        return self._committed[1] in (candidate.digest, candidate.snapshot.digest)

    def _known(self) -> dict[str, str]:
        return {os.fsdecode(path): content for path, content in self._ledger.leftovers()}

    def _learn(self, known: dict[str, str], left: dict[str, str]) -> None:
        if left.items() - known.items():
            known.update(left)
            self._ledger.set_leftovers([(os.fsencode(path), content) for path, content in known.items() if content])

    async def _of(self, snapshot: Snapshot, known: dict[str, str]) -> Candidate:
        if self._latest and (self._latest[0], self._latest[1].snapshot) == (known, snapshot):
            return self._latest[1]
        leftovers = frozenset(await self._still_as_left(snapshot, known))
        digest = await self._worktree.digest(snapshot, without=leftovers) if leftovers else snapshot.digest
        self._latest = known, Candidate(snapshot, leftovers, digest)
        return self._latest[1]

    async def _still_as_left(self, snapshot: Snapshot, known: dict[str, str]) -> Sequence[str]:
        exact = [path for path, content in known.items() if content != ANY_CONTENT]
        entries = [await self._worktree.entry(snapshot, path) for path in exact]
        altered = {path for path, entry in zip(exact, entries, strict=True) if not entry or entry.id != known[path]}
        return [path for path in known if path not in altered]
