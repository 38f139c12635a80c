"""Many parts as one sequence of rows. A part is read only when one of its rows is shown."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import overload

from axtui.ui.render.text import Row


class Chained(Sequence[Row]):
    def __init__(self, heights: Iterable[int], read_part: Callable[[int], Sequence[Row]]) -> None:
        self._starts = list(accumulate(heights, initial=0))
        self._read_part = read_part

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        number = bisect_right(self._starts, index) - 1
        return self._read_part(number)[index - self._starts[number]]
