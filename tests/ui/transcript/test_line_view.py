"""These also hold each private Textual name in `textual_private` to the behaviour that is relied on."""

import pytest
from rich.segment import Segment
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from axtui.ui import textual_private
from axtui.ui.line_view import LineView
from axtui.ui.theme import Palette, load_theme
from tests.ui.transcript.stage import staged


def view_of(height):
    view = LineView()
    view.styles.height = height
    return view


def show(view, *texts, theme="dark"):
    palette = Palette(load_theme(theme))
    view.show([[Segment(text, palette.accent)] for text in texts], palette.base)


def display(app):
    return [row.rstrip() for row in app.terminal().display]


async def test_only_changed_rows_are_sent_at_once_and_without_layout(monkeypatch):
    view = view_of(3)
    async with staged(Static("above"), view, size=(10, 4)) as pilot:
        app = pilot.app
        await pilot.pause()
        monkeypatch.setattr(Screen, "_refresh_layout", lambda *_, **__: pytest.fail("laid out again"))
        show(view, "one", "a longer row than fits", "three")
        assert display(app) == ["above", "one", "a longer …", "three"]
        before = len(app.written)
        show(view, "one", "two")
        assert display(app) == ["above", "one", "two", ""]
        assert "one" not in app.written[before:]
        await pilot.pause()


async def test_a_direct_frame_looks_like_textuals_own(monkeypatch):
    monkeypatch.setenv("COLORTERM", "truecolor")
    view = view_of(2)
    async with staged(view, size=(10, 2)) as pilot:
        await pilot.pause()
        show(view, "[bold 你")
        direct = pilot.app.terminal().buffer
        pilot.app.written = ""
        view.refresh()
        await pilot.app.until_written("bold")
        assert pilot.app.terminal().buffer == direct
        assert (direct[0][0].data, direct[0][0].fg, direct[1][9].bg) == ("[", "82b1ff", "14161b")


async def test_a_widget_in_front_is_not_painted_over():
    view, cover = view_of(2), Static("XX")
    cover.set_styles("width: 2; height: 1; position: absolute; offset: 0 0;")
    async with staged(view, cover, size=(10, 2)) as pilot:
        await pilot.pause()
        assert cover.region.overlaps(view.region)
        show(view, "0123456", "below")
        await pilot.app.until_written("below")
        assert display(pilot.app) == ["XX23456", "below"]


async def test_rows_shown_behind_a_screen_or_in_a_batch_arrive_later():
    view = view_of(1)
    async with staged(view) as pilot:
        await pilot.app.push_screen(ModalScreen())
        assert textual_private.uncovered_region(view) is None
        await pilot.app.pop_screen()
        await pilot.pause()
        with pilot.app.batch_update():
            show(view, "batched")
        await pilot.app.until_written("batched")


async def test_a_crash_ends_the_app_with_its_error():
    with pytest.raises(ZeroDivisionError):
        async with staged() as pilot:
            try:
                1 / 0  # noqa: B018
            except ZeroDivisionError as error:
                textual_private.crash(pilot.app, error)
