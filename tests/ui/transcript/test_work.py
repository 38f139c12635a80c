"""Guards speed by counting work."""

import itertools
from types import SimpleNamespace

import pytest

from axtui import events
from axtui.ui.render import blocks, diff, markdown_blocks
from axtui.ui.render.markdown_scan import Scanner
from axtui.ui.render.outline import STEP
from axtui.ui.theme import Palette, load_theme
from axtui.ui.transcript import layout
from axtui.ui.transcript.conversation import Conversation
from tests.ui.transcript.stage import KEYS, Pages, assistant, call, chat, lines, screen, tool, transcript_of

HEIGHT = 12


@pytest.fixture
def laid_out(monkeypatch):
    """Each block, every time that it is laid out."""
    seen = []
    for kind in blocks.Plain, markdown_blocks.Prose, markdown_blocks.Code, markdown_blocks.TableRow, diff.DiffLine:
        monkeypatch.setattr(kind, "lines", lambda block, *rest, own=kind.lines: seen.append(block) or own(block, *rest))
    return seen


async def test_resume_resize_and_a_theme_change_cost_one_screenful(laid_out):
    pages = Pages(chat(1000))
    async with transcript_of(pages) as (view, pilot):
        assert (pages.asked, len(laid_out)) == (1, HEIGHT // 2)
        await pilot.resize_terminal(50, HEIGHT)
        view.flush()
        view.set_palette(light := Palette(load_theme("light")))
        view.flush()
        assert (pages.asked, len(laid_out)) == (1, 3 * HEIGHT // 2)
        assert view.rows[-1][-1].style == light.text
        view.scroll_pages(-1)
        view.flush()
        assert pages.asked == 2


async def test_an_event_only_records_and_one_frame_follows_many(laid_out):
    async with transcript_of(chat(50)) as (view, pilot):
        await pilot.pause()
        laid_out.clear()
        written = pilot.app.written
        for token in ["wo", "rd "] * 20 + ["**end**"]:
            view.apply(events.Streamed("m", "p", "text", token))
        assert (laid_out, pilot.app.written) == ([], written)
        await pilot.app.until_written("end")
        assert len(laid_out) == 1
        assert view._pacer.idle


async def test_only_a_running_call_keeps_a_timer():
    run = call("bash", command="sleep 9")
    async with transcript_of([assistant(run)]) as (view, _):
        for state, idle in ("approval", True), ("exclusive", False):
            view.apply(events.CallChanged(run, state))
            view.flush()
            assert view._pacer.idle == idle


async def test_the_terminal_ends_up_showing_the_rows():
    async with transcript_of(chat(9)) as (view, pilot):
        await pilot.pause()
        for token in "A long line of **words** to wrap, " * 3, "\n- a\n```py\nx = 1", "\n```\n|a|\n|-|\n|bb|\n":
            view.apply(events.Streamed("m", "p", "text", token))
            assert screen(view) == [row.rstrip() for row in pilot.app.terminal().display]


def huge(kind):
    edit = call("edit", filePath="a.py")
    return {
        "code": lambda: [assistant("```python\n" + "x = 1\n" * 5000 + "last")],
        "table": lambda: [assistant("|a|b|\n|-|-|\n" + "|1|2|\n" * 2000 + "|last|3|")],
        "line": lambda: [assistant("word " * 200_000 + "last")],
        "diff": lambda: [assistant(edit), tool(edit, diff="@@ -0,0 +1,10000 @@\n" + "+x\n" * 9999 + "+last\n")],
        "output": lambda: [assistant(edit), tool(edit, "x" * 1_000_000 + " last")],
    }[kind]()


@pytest.mark.parametrize("kind", ["code", "table", "line", "diff", "output"])
async def test_a_huge_entry_lays_out_only_what_is_visible(kind, laid_out):
    async with transcript_of(huge(kind)) as (view, _):
        view.toggle_fold()
        assert "last" in lines(view)[-1]
        assert len(laid_out) <= 2 * HEIGHT
        assert max(len(block.text) for block in laid_out) <= blocks.PIECE


def test_a_long_answer_is_scanned_in_slices_that_each_get_further(monkeypatch):
    fed, feed, clock = [], Scanner.feed, itertools.count()
    monkeypatch.setattr(Scanner, "feed", lambda scanner, text: (fed.append(text), feed(scanner, text)))
    monkeypatch.setattr(layout, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    text = layout.Layout(Palette(load_theme("dark")), KEYS.__getitem__)
    text.start_over(Conversation(Pages([assistant("- item\n" * (10 * STEP))])))
    for slices in range(1, 6):
        with pytest.raises(layout.OutOfTime), text.until(next(clock) + 1):
            text.outline(0)
        assert len(fed) == slices * 2 * STEP
    assert len(text.outline(0)) == 10 * STEP + 1


async def test_a_frame_that_takes_many_slices_arrives_by_itself():
    async with transcript_of() as (view, pilot):
        view.load(Pages([assistant("- item\n" * 10_000 + "\n```rust\nfn finale() {}\n```")]))
        await pilot.app.until_written("finale")


async def test_what_is_remembered_is_bounded():
    async with transcript_of(Pages(chat(400), 100)) as (view, _):
        view.scroll_rows(-1600)
        assert lines(view)[0] == "› ask 0"
        assert len(view._text_layout._lines) <= layout._MOST_BLOCKS
        assert len(view._text_layout._outlines) <= layout._MOST_OUTLINES
