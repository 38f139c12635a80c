"""Which rows of the conversation are on screen.

A move changes nothing until it has all that it needs, so one that runs `OutOfTime` can be tried again.
"""

from itertools import islice

from axtui.ui.transcript.layout import Layout, Place, Placed


class Viewport:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.height = 0
        self.top: Place | None = None
        """None while following the end."""

    def visible(self) -> list[Placed]:
        if self.top is not None:
            rows = self._from(self.top)
            if len(rows) > self.height:
                self.top = rows[0][0]
                return rows[:-1]
            self.top = None
        return list(islice(self._layout.up(), self.height))[::-1]

    def move_to(self, top: Place | None) -> None:
        """Follows instead, if the end is then in sight."""
        self.top = top if top is not None and len(self._from(top)) > self.height else None

    def scroll(self, rows: int) -> None:
        if rows < 0:
            self.move_to(self.above(self.top, -rows + (self.height if self.top is None else 0)))
        elif self.top is not None:
            self.move_to(next((place for place, _ in islice(self._layout.down(self.top), rows, None)), None))

    def above(self, place: Place | None, rows: int) -> Place | None:
        """That many rows before `place`, or as near as there is."""
        return min((each for each, _ in islice(self._layout.up(place), rows)), default=place)

    def to_start(self) -> None:
        conversation = self._layout.conversation
        while conversation.reaches(conversation.first - 1):
            self._layout.check_time()
        self.move_to(Place(conversation.first))

    def reveal(self, place: Place) -> None:
        shown = self.visible()
        # The last row may be under the hint that shows the way back.
        if not any(place == each for each, _ in (shown if self.top is None else shown[:-1])):
            self.move_to(self.above(place, self.height // 3))

    def to_prompt(self, direction: int) -> None:
        conversation, shown = self._layout.conversation, self.visible()
        if not shown or (direction > 0 and self.top is None):
            return
        top = shown[0][0]
        step = 1 if direction > 0 else -1
        # A prompt's first row is its gap, so it is only out of sight from its third on.
        number = top.entry if step < 0 and top > Place(top.entry, 1) else top.entry + step
        while conversation.reaches(number) and not conversation[number].is_prompt:
            number += step
        if conversation.reaches(number):
            self.move_to(Place(number))
        elif step > 0:
            self.top = None

    def _from(self, top: Place) -> list[Placed]:
        return list(islice(self._layout.down(top), self.height + 1))
