import pytest
from textual.events import MouseScrollDown, MouseScrollUp

from axtui import events
from axtui.messages import Reasoning
from axtui.ui.render.text import row_text
from axtui.ui.theme import Palette, load_theme
from tests.ui.transcript.stage import Pages, assistant, call, chat, lines, screen, tool, transcript_of, user


def marked(view, attribute):
    view.flush()
    return [segment.text for row in view.rows for segment in row if getattr(segment.style, attribute, None)]


def row_of(view, text):
    return next(y for y, row in enumerate(screen(view)) if text in row)


async def drag(pilot, view, start, end):
    await pilot.mouse_down(view, start)
    await pilot.hover(view, end)
    await pilot.mouse_up(view, end)
    await pilot.pause()


async def test_the_view_stays_put_once_scrolled_and_one_key_returns():
    async with transcript_of(chat(30)) as (view, pilot):
        view.apply(events.Streamed("m", "p", "text", "```py\n" + "".join(f"x = {n}\n" for n in range(20))))
        view.scroll_rows(-2)
        before = screen(view)
        assert not view.following and "f4 returns to the end" in before[-1]
        view.apply(events.Streamed("m", "p", "text", "y = 0\n" * 50 + "```\nnewest"))
        assert screen(view) == before
        await pilot.resize_terminal(40, 8)
        assert screen(view)[0] == before[0]
        view.follow()
        assert lines(view)[-1] == "newest" and view.following


async def test_scrolling_visits_every_row_in_both_directions():
    messages = [*chat(8), assistant("word " * 60), *chat(3)]
    async with transcript_of(messages, size=(60, 70)) as (view, pilot):
        whole = screen(view)
        await pilot.resize_terminal(60, 6)
        view.load(Pages(messages, 3))
        tops = range(len(whole) - 6)
        for step, top in [*((-1, top) for top in reversed(tops)), (-5, 0), *((1, top) for top in tops[1:])]:
            view.scroll_rows(step)
            assert screen(view)[:-1] == whole[top : top + 5]
        view.scroll_pages(1)
        assert screen(view) == whole[-6:] and view.following


async def test_the_wheel_scrolls():
    async with transcript_of(chat(30)) as (view, pilot):
        for wheel, following in (MouseScrollUp, False), (MouseScrollDown, True):
            view.post_message(wheel(view, 5, 5, 0, 0, 0, False, False, False))
            await pilot.pause()
            view.flush()
            assert view.following == following


async def test_jumps_go_from_prompt_to_prompt():
    messages = [each for n in range(12) for each in (user(f"ask {n}"), assistant("line\n" * 20))]
    async with transcript_of(messages) as (view, _):
        for direction, number in [*((-1, n) for n in range(11, -1, -1)), (-1, 0), (1, 1)]:
            view.jump_to_prompt(direction)
            assert lines(view)[0] == f"› ask {number}"
        for _ in range(11):
            view.jump_to_prompt(1)
        view.flush()
        assert view.following


async def test_a_click_unfolds_one_entry_in_place():
    runs = [call("bash", command=name) for name in "ab"]
    outputs = [tool(run, "\n".join(f"{name}{n}" for n in range(30))) for run, name in zip(runs, "ab", strict=True)]
    async with transcript_of([*chat(5), assistant(*runs), *outputs], size=(60, 20)) as (view, pilot):
        folded, y = screen(view), row_of(view, "bash a")
        await pilot.click(view, (5, y))
        assert screen(view)[y : y + 2] == [folded[y], "   │ a0"]
        view.follow()
        assert "│ b0" not in lines(view) and "│ b29" in lines(view)
        await pilot.click(view, (5, 0))
        assert screen(view) == folded and view.following


async def test_search_reaches_older_pages_and_folded_text():
    run = call("bash", command="ls")
    output = "the needle here\n" + "hay\n" * 20
    messages = [user("The Needle"), *chat(20), assistant(run), tool(run, output), *chat(20)]
    async with transcript_of([*messages, assistant("a **the** `needle`")]) as (view, _):
        assert view.search("the needle") == 3
        assert "".join(marked(view, "reverse")) == "the needle"
        assert view.search_next(-1) == 2
        assert "│ the needle here" in lines(view)
        assert view.search_next(-1) == 1
        assert marked(view, "reverse") == ["The Needle"]
        assert (view.search_next(-1), view.search_next(1), view.search_next(1)) == (3, 1, 2)
        view.end_search()
        assert "│ the needle here" in lines(view) and not marked(view, "reverse")
        assert (view.search("(absent"), view.search_next(1)) == (0, 0)


async def test_a_match_is_highlighted_across_a_wrap_and_the_others_differently():
    async with transcript_of([assistant("one two, 你好 and one two")], size=(27, 6)) as (view, _):
        assert view.search("one two") == 2
        assert [text.strip() for text in marked(view, "reverse")] == ["one", "two"]
        assert marked(view, "underline") == ["one two"]


@pytest.mark.parametrize("width", [24, 100])
async def test_selected_code_is_its_source(width):
    code = "def f():\n\treturn '你好'  +  a_long_name(that, wraps, here)\n\n  end"
    async with transcript_of(
        [assistant(f"1. Run:\n\n   ```py\n   {code.replace(chr(10), chr(10) + '   ')}\n   ```")], (width, 20)
    ) as (view, pilot):
        await drag(pilot, view, (width - 1, row_of(view, "end")), (0, row_of(view, "def")))
        assert pilot.app.selected == [code]
        assert view.code_blocks() == [("py", code)]


async def test_selected_prose_is_unwrapped_and_highlighted():
    async with transcript_of([assistant("alpha **beta** gamma delta\n\n- one\n- two")], (20, 12)) as (view, pilot):
        await drag(pilot, view, (9, 1), (6, row_of(view, "two")))
        assert pilot.app.selected == ["beta gamma delta\n\n- one\n- tw"]
        view.flush()
        colour = Palette(load_theme("dark")).selection.bgcolor
        picked = [row_text(each for each in row if each.style and each.style.bgcolor == colour) for row in view.rows]
        assert [text for text in picked if text] == ["beta gamma", "delta", "one", "tw"]


async def test_the_last_answer_and_code_blocks_are_newest_first():
    old = assistant("```sh\nls\n```\n```\nplain\n```")
    new = assistant(Reasoning("```\nthought\n```"), "First", "~~~c\nint x;\n~~~")
    async with transcript_of([old, *chat(20), new, user("later"), assistant(call("read"))]) as (view, _):
        assert view.last_answer() == "First\n\n~~~c\nint x;\n~~~"
        assert view.code_blocks() == [("c", "int x;"), ("", "plain"), ("sh", "ls")]
        view.load(Pages([user("only")]))
        assert (view.last_answer(), view.code_blocks()) == (None, [])
