"""The widget that shows the conversation. The app routes keys to its methods."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from rich.segment import Segment
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from axtui.events import Event
from axtui.ui import textual_private
from axtui.ui.line_view import LineView
from axtui.ui.render.markdown import code_blocks
from axtui.ui.render.text import Row, cells, clean
from axtui.ui.theme import Palette
from axtui.ui.transcript.conversation import Conversation, Page
from axtui.ui.transcript.entries import Answer, KeyLabel
from axtui.ui.transcript.layout import Layout, OutOfTime, Place, Placed
from axtui.ui.transcript.pacer import LONGEST_SLICE, Pacer
from axtui.ui.transcript.search import Search
from axtui.ui.transcript.selection import Point, Selection
from axtui.ui.transcript.viewport import Viewport

WHEEL_ROWS = 3
CLOCK_SECONDS = 0.5
MOST_CODE_BLOCKS = 100


class Transcript(LineView):
    """A `direction` is -1 for older and 1 for newer, and rows and pages count the same way."""

    DEFAULT_CSS = "Transcript { width: 1fr; height: 1fr; }"

    class Selected(Message):
        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    def __init__(self, palette: Palette, key_label: KeyLabel, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._key_label = key_label
        self._text_layout = Layout(palette, key_label)
        self._viewport = Viewport(self._text_layout)
        self._pacer = Pacer(self._paint_or_crash)
        self._moves: deque[Callable[[], None]] = deque()
        self._laid_out_for = Size(0, 0)
        self._welcome: Sequence[Row] = ()
        self._shown: list[Placed] = []
        self._search: Search | None = None
        self._pressed: Point | None = None
        self._picked: Selection | None = None
        self.set_rows((), palette.base)

    # What is shown.

    def load(self, page: Page) -> None:
        """Starts over on a session. `page(None)` gives its newest messages, and `page(id)` those before that one."""
        self._text_layout.start_over(Conversation(page))
        self._search = self._pressed = self._picked = None
        self._shown = []
        self.follow()

    def apply(self, event: Event) -> None:
        if self._text_layout.conversation.apply(event) and self.is_running:
            self._pacer.next_frame()

    def set_waiting(self, text: str | None) -> None:
        """What pending corrections wait for, such as "bash to finish"."""
        if self._text_layout.conversation.set_waiting(text) and self.is_running:
            self._pacer.next_frame()

    def set_welcome(self, rows: Sequence[Row]) -> None:
        self._welcome = rows
        self._paint_soon()

    def set_palette(self, palette: Palette) -> None:
        self._text_layout.restyle(self._text_layout.width, palette)
        self._paint_soon()

    def flush(self) -> None:
        """Paints now, however long it takes. For screenshots and tests."""
        self._pacer.stop()
        self._paint(None)

    # Moving and folding.

    @property
    def following(self) -> bool:
        return self._viewport.top is None and not self._moves

    def follow(self) -> None:
        self._moves.clear()
        self._viewport.top = None
        self._paint_soon()

    def scroll_rows(self, rows: int) -> None:
        # In parts that the cache of lines can hold, so that each can be finished a slice at a time.
        for start in range(0, abs(rows), 100):
            part = min(100, abs(rows) - start)
            self._move(partial(self._viewport.scroll, part if rows > 0 else -part))

    def scroll_pages(self, pages: int) -> None:
        self.scroll_rows(pages * max(1, self._viewport.height - 2))

    def to_start(self) -> None:
        self._move(self._viewport.to_start)

    def jump_to_prompt(self, direction: int) -> None:
        self._move(partial(self._viewport.to_prompt, direction))

    def toggle_fold(self) -> None:
        """Unfolds all reasoning, output and diffs, or folds them again."""
        layout = self._text_layout
        layout.all_unfolded = not layout.all_unfolded
        for number in range(layout.conversation.first, layout.conversation.last + 1):
            layout.conversation[number].unfolded = None
        self._picked = None
        self._paint_soon()

    def _fold(self, number: int) -> None:
        conversation = self._text_layout.conversation
        if conversation.reaches(number) and (entry := conversation[number]).foldable:
            entry.unfolded = not self._text_layout.is_unfolded(entry)
            # What was clicked stays where it is, and the rest makes room below.
            top = self._shown[0][0]
            self._move(partial(self._viewport.move_to, Place(number) if top.entry == number else top))

    # Finding and copying.

    def load_more(self) -> bool:
        """Reads one older page. False once the whole session is there."""
        conversation = self._text_layout.conversation
        return conversation.reaches(conversation.first - 1)

    def search(self, text: str) -> int:
        """Highlights `text`, goes to its newest match, and returns how many the whole session has."""
        if self._search:
            self._search.refold()
        self._search = Search(text, self._text_layout) if text else None
        self.search_next(-1)
        return self._search.total if self._search else 0

    def search_next(self, direction: int) -> int:
        """Returns the number of the match that it went to, counted from the oldest, or 0 if there is none."""
        if self._search and (place := self._search.step(direction)):
            self._move(partial(self._viewport.reveal, place))
        self._paint_soon()
        return self._search.number if self._search else 0

    def end_search(self) -> None:
        """The view stays on the current match."""
        self._search = None
        self._paint_soon()

    def last_answer(self) -> str | None:
        """The Markdown of the newest message in which the model said anything."""
        return self._text_layout.conversation.last_answer()

    def code_blocks(self) -> list[tuple[str, str]]:
        """The language and source of the newest blocks of code, newest first."""
        texts = (entry.text for entry in self._text_layout.conversation.newest_first() if type(entry) is Answer)
        fenced = (text for text in texts if "```" in text or "~~~" in text)
        return list(islice((block for text in fenced for block in reversed(code_blocks(text))), MOST_CODE_BLOCKS))

    # The mouse.

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_rows(-WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_rows(WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self._shown:
            self._pressed, self._picked = self._point(event), None
            self.capture_mouse()
            self._paint_soon()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed and self._shown and (self._picked or self._point(event) != self._pressed):
            self._picked = Selection(self._pressed, self._point(event))
            # The top row counts as beyond the edge, since there may be no terminal above it.
            self.scroll_rows(-1 if event.y <= 0 else 1 if event.y >= self._viewport.height else 0)
            self._paint_soon()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        pressed, self._pressed = self._pressed, None
        if not pressed or not self._shown:
            return
        if self._picked:
            self._picked = Selection(pressed, self._point(event))
            if text := self._picked.text(self._text_layout):
                self.post_message(self.Selected(text))
            self._paint_soon()
        elif not self.following and event.y == self._viewport.height - 1:
            self.follow()
        elif event.y < len(self._shown) and pressed.place.block:
            self._fold(pressed.place.entry)

    def _point(self, event: events.MouseEvent) -> Point:
        y = min(max(0, event.y), len(self._shown) - 1)
        return Point(self._shown[y][0], event.x if y >= event.y else self._text_layout.width)

    # Painting.

    def on_unmount(self) -> None:
        self._pacer.stop()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.outer_size != self._laid_out_for:
            # Textual is about to paint the new size, and old rows there would flicker.
            try:
                self.set_rows(self._frame(time.monotonic() + LONGEST_SLICE), self._text_layout.palette.base)
            except OutOfTime:
                self._paint_soon()
        return super().render_lines(crop)

    def _move(self, move: Callable[[], None]) -> None:
        self._moves.append(move)
        if len(self._moves) == 1 and self._laid_out_for.height:
            with suppress(OutOfTime), self._text_layout.until(time.monotonic() + LONGEST_SLICE):
                self._make_moves()
        self._paint_soon()

    def _make_moves(self) -> None:
        while self._moves:
            self._moves[0]()
            self._moves.popleft()

    def _paint_soon(self) -> None:
        if self.is_running:
            self._pacer.after(0)

    def _paint_or_crash(self, deadline: float) -> bool:
        try:
            self._paint(deadline)
        except OutOfTime:
            return False
        except Exception as error:
            textual_private.crash(self.app, error)
        return True

    def _paint(self, deadline: float | None) -> None:
        if self.outer_size.area:
            self.show(self._frame(deadline), self._text_layout.palette.base)

    def _frame(self, deadline: float | None) -> Sequence[Row]:
        layout, size = self._text_layout, self.outer_size
        if size.width != self._laid_out_for.width:
            self._picked = None
        self._laid_out_for, self._viewport.height = size, size.height
        layout.restyle(max(1, size.width - 1), layout.palette)
        if layout.conversation.tick():
            self._pacer.after(CLOCK_SECONDS)
        with layout.until(deadline):
            self._make_moves()
            self._shown = self._viewport.visible()
        if not self._shown:
            return self._welcome
        rows = self._search.highlight(self._shown) if self._search else [line.row for _, line in self._shown]
        if self._picked:
            style = layout.palette.selection
            rows = [self._picked.highlight(*placed, row, style) for placed, row in zip(self._shown, rows, strict=True)]
        if not self.following:
            rows[-1] = self._way_back()
        return rows

    def _way_back(self) -> Row:
        palette, key = self._text_layout.palette, clean(self._key_label("scroll_end"))
        label = f" ↓ {key or 'click'} returns to the end "
        left = max(0, self._text_layout.width - cells(label) - 1) // 2
        right = self._text_layout.width - cells(label) - 1 - left
        return [
            Segment(" " + "─" * left, palette.border),
            Segment(label, palette.accent),
            Segment("─" * right, palette.border),
        ]
