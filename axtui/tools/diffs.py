"""Unified diffs, in a time that grows with the file and not with its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from axtui.tools.textfile import split_lines

CONTEXT_LINES = 3
MAX_DIFF_CHARACTERS = 2_000_000
EXACT_LINES = 400
"""Longer stretches are first split at lines that are unique on both sides."""

Change = tuple[int, int, int, int]
"""The start and end of the old lines, then of the new lines that take their place."""


@dataclass(frozen=True)
class Diff:
    text: str
    added: int
    removed: int


def unified(name: str, before: str | None, after: str) -> Diff:
    """`before` is None for a new file."""
    old, new = split_lines(before or ""), split_lines(after)
    changes = list(_changes(old, new))
    hunks: list[list[Change]] = []
    for change in changes:
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * CONTEXT_LINES:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    name = name.lstrip("/")
    lines = ["--- /dev/null\n" if before is None else f"--- a/{name}\n", f"+++ b/{name}\n"]
    lines += (line for hunk in hunks for line in _hunk(old, new, hunk))
    text = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    if len(text) > MAX_DIFF_CHARACTERS:
        text = f"{text[:MAX_DIFF_CHARACTERS]}\n\\ {len(text) - MAX_DIFF_CHARACTERS:,} more characters are not shown\n"
    return Diff(text, sum(end - start for _, _, start, end in changes), sum(end - start for start, end, *_ in changes))


def _changes(old: list[str], new: list[str], old_at: int = 0, new_at: int = 0, split: bool = True) -> Iterator[Change]:
    """`old_at` and `new_at` are where these stretches start in the whole."""
    lead = _shared(old, new)
    trail = _shared(old[lead:][::-1], new[lead:][::-1])
    old, new = old[lead : len(old) - trail], new[lead : len(new) - trail]
    old_at, new_at = old_at + lead, new_at + lead
    if max(len(old), len(new)) <= EXACT_LINES:
        for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
            if kind != "equal":
                yield old_at + a, old_at + b, new_at + c, new_at + d
    elif split and (anchors := _anchors(old, new)):
        for (a, c), (b, d) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
            if a + 1 < b or c + 1 < d:
                yield from _changes(old[a + 1 : b], new[c + 1 : d], old_at + a + 1, new_at + c + 1, split=False)
    elif len(old) == len(new):
        for at in (at for at, line in enumerate(old) if line != new[at]):
            yield old_at + at, old_at + at + 1, new_at + at, new_at + at + 1
    else:
        yield old_at, old_at + len(old), new_at, new_at + len(new)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of lines that each side has once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(old)}
    ends: list[int] = []
    ranked = []
    for place, line in enumerate(new):
        if in_old[line] == in_new[line] == 1:
            rank = bisect_left(ends, places[line])
            ends[rank : rank + 1] = [places[line]]
            ranked.append((rank, places[line], place))
    run: list[tuple[int, int]] = []
    for rank, old_place, new_place in reversed(ranked):
        if rank == len(ends) - len(run) - 1:
            run.append((old_place, new_place))
    return run[::-1]


def _shared(old: list[str], new: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _hunk(old: list[str], new: list[str], changes: list[Change]) -> Iterator[str]:
    lead, trail = min(CONTEXT_LINES, changes[0][0]), min(CONTEXT_LINES, len(old) - changes[-1][1])
    position, end = changes[0][0] - lead, changes[-1][1] + trail
    yield f"@@ -{_range(position, end)} +{_range(changes[0][2] - lead, changes[-1][3] + trail)} @@\n"
    for old_start, old_end, new_start, new_end in changes:
        yield from (" " + line for line in old[position:old_start])
        yield from ("-" + line for line in old[old_start:old_end])
        yield from ("+" + line for line in new[new_start:new_end])
        position = old_end
    yield from (" " + line for line in old[position:end])


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
