"""The blocks of a text, found a little at a time so that no text is long enough to hold up the screen."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice

from axtui.ui.render.blocks import Block

STEP = 100


class Outline(ABC):
    @abstractmethod
    def advance(self) -> bool:
        """Finds some more blocks. True once it has them all, and only then may they be read."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Block: ...

    def whole(self) -> Iterator[Block]:
        while not self.advance():
            pass
        return map(self.__getitem__, range(len(self)))


class Listing(Outline):
    def __init__(self, blocks: Iterable[Block]) -> None:
        self._source = iter(blocks)
        self._blocks: list[Block] = []

    def advance(self) -> bool:
        before = len(self._blocks)
        self._blocks += islice(self._source, STEP)
        return len(self._blocks) - before < STEP

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, index: int) -> Block:
        return self._blocks[index]
