"""Finds paths from a few of their letters, in slices short enough to leave the loop free."""

import asyncio
import re
from collections.abc import Iterable, Iterator

SLICE = 4000
"""Paths searched between two turns of the loop."""


class PathIndex:
    """Matches in a file's name come first, then in its path, then scattered letters. Shorter paths win a tie."""

    def __init__(self, paths: Iterable[str]) -> None:
        ordered = sorted((path for path in paths if path.isprintable()), key=lambda path: (len(path), path))
        self._slices = [ordered[start : start + SLICE] for start in range(0, len(ordered), SLICE)]
        self._paths = ["\n".join(part).lower() for part in self._slices]
        self._names = ["\n".join(path.rpartition("/")[2] for path in part).lower() for part in self._slices]

    async def find(self, query: str, limit: int) -> list[str]:
        query = query.lower()
        whole = re.escape(query) + "[^\n]*\n?"
        first, rest = query[:1], map(re.escape, query[1:])
        scattered = re.escape(first) + "".join(f"[^\n{letter}]*+{letter}" for letter in rest) + "[^\n]*\n?"
        found: dict[str, None] = {}
        for pattern, texts in (whole, self._names), (whole, self._paths), (scattered, self._paths):
            for paths, text in zip(self._slices, texts, strict=True):
                for line in _matching_lines(pattern, text):
                    found[paths[min(line, len(paths) - 1)]] = None
                    if len(found) == limit:
                        return list(found)
                await asyncio.sleep(0)
        return list(found)


def _matching_lines(pattern: str, text: str) -> Iterator[int]:
    line = position = 0
    for match in re.finditer(pattern, text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield line
