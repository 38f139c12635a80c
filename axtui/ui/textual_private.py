"""Every use of a private Textual name. Each has a test that fails when Textual changes it."""

from typing import Any

from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style
from textual import _xterm_parser
from textual._compositor import CompositorUpdate
from textual.app import App
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget


def uncovered_region(widget: Widget) -> Region | None:
    """Where `widget` is on the terminal, if all of it shows and may be written to now."""
    app, screen = widget.app, widget.screen
    if app._batch_count or screen is not app.screen:
        return None
    visible = screen._compositor.visible_widgets
    if widget not in visible:
        return None
    region, clip = visible[widget]
    for other, (other_region, _) in visible.items():  # from the front to the back
        if other is widget:
            break
        if other_region.overlaps(region):
            return None
    return region if clip.contains_region(region) else None


class _Encoded(CompositorUpdate):
    def __init__(self, sequence: str) -> None:
        self.sequence = sequence

    def render_segments(self, console: Console) -> str:
        return self.sequence


def write_frame(widget: Widget, sequence: str) -> None:
    """Sends escape sequences as one of Textual's own frames: synchronised, and with the cursor put back."""
    widget.app._display(widget.screen, _Encoded(sequence))  # type: ignore[arg-type]


def style_codes(app: App[Any], style: Style) -> str:
    """The SGR parameters of `style` on this terminal."""
    return Strip.render_ansi(style, app.console._color_system or ColorSystem.TRUECOLOR)


def crash(app: App[Any], error: Exception) -> None:
    """Ends the app as an error in a message handler would. The event loop would only log it."""
    app._handle_exception(error)


def take_crash(app: App[Any]) -> list[Exception]:
    """Collects an unhandled error, which Textual would print with every local value, keys included."""
    crashes: list[Exception] = []

    def fatal_error() -> None:
        crashes.extend(filter(None, [app._exception]))
        app._close_messages_no_wait()

    app._fatal_error = fatal_error  # type: ignore[method-assign]
    return crashes


class KeyParser:
    """Textual's parser, fed one whole sequence at a time.

    Left to itself it takes Esc Esc for a caret, and swallows the text after a sequence that it does not know.
    """

    def __init__(self) -> None:
        # An input method commits a whole phrase as one sequence, which passes the usual limit of 32 characters.
        _xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD = 4096
        self._parser = _xterm_parser.XTermParser()

    def events(self, piece: str) -> list[Message]:
        found = list(self._parser.feed(piece))
        if self._parser._timeout_time is not None:
            self._parser._timeout_time = 0
            timed_out = list(self._parser.tick())
            found += timed_out if len(piece) < 3 else ()  # Esc, or alt with a key
        return found


def write_to_terminal(app: App[Any], sequence: str) -> None:
    if app._driver:
        app._driver.write(sequence)
