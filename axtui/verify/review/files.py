"""A changed file as the rules see it, and what its name says about it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from axtui.worktree import Change

_TEST_CODE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.py|[^/]*_test\.(?:py|go|rb)|tests?\.(?:py|rs|[cm]?js)|conftest\.py|[^/]*_spec\.rb"
    r"|(?:[^/]*[._-](?:test|spec)|test-[^/]*)\.[cm]?[jt]sx?|[^/]*Tests?\.(?:java|kt|cs|php))$"
)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|__mocks__|spec|e2e|testdata)/")
_SNAPSHOT = re.compile(r"(?:^|/)(?:__snapshots__|snapshots|goldens?)/.*(?<!\.py)$|\.(?:snap|snapshot|golden|ambr)$")
_PROSE = re.compile(r"(?:^|/)(?:README|CHANGELOG)[^/]*$")
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.?venv|__pycache__)/")


def is_test(path: str) -> bool:
    """Test code, or the helpers and data that lie with it."""
    return bool(_TEST_CODE.search(path) or _TEST_FOLDER.search(path)) and not (
        _PROSE.search(path) or is_installed(path)
    )


def is_test_code(path: str) -> bool:
    return bool(_TEST_CODE.search(path))


def is_snapshot(path: str) -> bool:
    return bool(_SNAPSHOT.search(path)) and not is_installed(path)


def is_oracle(path: str) -> bool:
    return is_test(path) or is_snapshot(path)


def is_installed(path: str) -> bool:
    return bool(_INSTALLED.search(path))


@dataclass
class File:
    change: Change
    old: str
    new: str
    readable: bool
    """False if either side is binary, very large or not stored. Both texts are then empty."""

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return self.name.rpartition(".")[2]

    @cached_property
    def added_lines(self) -> list[str]:
        return _beyond(self.new, self.old)

    @cached_property
    def removed_lines(self) -> list[str]:
        return _beyond(self.old, self.new)

    def gained(self, pattern: re.Pattern[str]) -> str:
        """A match that the file has more of than before."""
        if not (now := [match[0] for match in pattern.finditer(self.new)]):
            return ""
        return next(iter(Counter(now) - Counter(match[0] for match in pattern.finditer(self.old))), "").strip()


def _beyond(text: str, other: str) -> list[str]:
    return [
        line
        for line in Counter(map(str.strip, text.splitlines())) - Counter(map(str.strip, other.splitlines()))
        if line
    ]


def some(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
