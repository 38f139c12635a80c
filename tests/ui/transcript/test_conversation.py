import pytest
from rich.segment import Segment

from axtui import events
from axtui.messages import Image, Message, Reasoning, Text, ToolCall
from axtui.ui.transcript import call as call_module
from tests.ui.transcript.stage import assistant, call, lines, result, screen, tool, transcript_of, user

TALL = (80, 70)


def stream(view, message):
    view.apply(events.StepStarted(message.id))
    for part in message.parts:
        kind = {Text: "text", Reasoning: "reasoning", ToolCall: "tool_call"}[type(part)]
        for character in part.arguments if kind == "tool_call" else part.text:
            view.apply(events.Streamed(message.id, part.id, kind, character, getattr(part, "name", "")))
            view.flush()


def receipt(view, name, status, **fields):
    view.apply(events.ReceiptChanged(events.Receipt("s", "g", name, status, **fields), f"use {name}"))


async def test_a_live_session_ends_up_as_its_resumed_self():
    read, run = call("read", filePath="a.py"), call("bash", command="echo 😀\nls")
    prompt = Message("user", [Text("[bold hi"), Text("x", True, "a.md"), Text("hidden", True), Image("image/png", "")])
    step = assistant(Reasoning("Think\n\nmore"), "\n\n**Done**:\n- a", "\n", read, run)
    results = [tool(read, "text", "1 line", lane="shared"), tool(run, "\x1b[31mbad", "exit 1", "error")]
    rest = [
        Message("user", [Text("Go on\nplease", True)], origin="synthetic"),
        Message("note", [Text("The server failed")], level="error"),
    ]
    async with transcript_of(size=TALL) as (view, _):
        view.apply(events.MessageAdded(prompt))
        stream(view, step)
        view.apply(events.MessageAdded(step))
        for each, message in zip((read, run), results, strict=True):
            view.apply(events.CallChanged(each, message.parts[0].lane))
            view.flush()
            view.apply(events.CallFinished(each, message.parts[0]))
        for message in results + rest:
            view.apply(events.MessageAdded(message))
        view.apply(events.TurnEnded("error", "The server failed"))
        assert lines(view) == [
            "› [bold hi",
            "+ a.md",
            "+ image",
            "▸ Reasoning · Think",
            "Done:",
            "• a",
            "✓ read a.py  1 line · shared · 1.5 s",
            "✗ bash echo 😀 …  exit 1 · exclusive · 1.5 s",
            "│ bad",
            "▸ axtui: Go on",
            "✗ The server failed",
        ]
        live = list(view.rows)
        view.load(lambda before: [] if before else [prompt, step, *results, *rest])
        view.flush()
        assert view.rows == live
        view.toggle_fold()
        assert {"┊ more", "│ text", "ls", "please"} <= set(lines(view))


async def test_a_call_shows_each_state_in_words(monkeypatch):
    run = call("bash", command="make all")
    async with transcript_of() as (view, _):
        view.apply(events.Streamed("m", "r", "reasoning", "first\n\nsecond"))
        assert lines(view) == ["▾ Reasoning", "┊ first", "┊", "┊ second"]
        view.apply(events.Streamed("m", run.id, "tool_call", '{"command": "make a\\', "bash"))
        assert lines(view) == ["▸ Reasoning · first", "◌ bash make a  being written"]
        view.apply(events.MessageAdded(assistant(run, id="m")))
        assert lines(view) == ["○ bash make all  waiting"]
        view.apply(events.CallChanged(run, "approval"))
        assert lines(view) == ["? bash make all  waiting for approval"]
        view.apply(events.CallChanged(run, "exclusive"))
        now = call_module.now_ms()
        monkeypatch.setattr(call_module, "now_ms", lambda: now + 65_000)
        view.apply(events.CallOutput(run.call_id, "old"))
        view.apply(events.CallOutput(run.call_id, "10%\r90%\n"))
        assert lines(view)[0].startswith("● bash make all  running · exclusive · 1 min")
        assert lines(view)[1:] == ["│ 90%"]
        view.apply(events.CallFinished(run, result(run, "Stopped while running.", status="interrupted")))
        assert lines(view) == ["■ bash make all  stopped", "│ Stopped while running."]


async def test_reads_are_tied_while_they_overlap_and_then_collapse():
    reads = [call("read", filePath="src/a.py"), call("grep", pattern="x", path="src"), call("read", filePath="b.py")]
    later, missing = call("read", filePath="c.py"), call("read", filePath="d.py")
    async with transcript_of([assistant(*reads)], size=TALL) as (view, _):
        for each in reads:
            view.apply(events.CallChanged(each, "shared"))
        assert [line[:8] for line in lines(view)] == ["● ┌ read", "● ├ grep", "● └ read"]
        for message in [
            *(tool(each, lane="shared") for each in reads),
            assistant(later, missing),
            tool(later, lane="shared", started=9000, ended=9500),
            tool(missing, "No such file.", status="error", lane="shared", started=9600, ended=9601),
        ]:
            view.apply(events.MessageAdded(message))
        assert lines(view) == [
            "✓ 3 reads, 1 search a.py, x in src, b.py, c.py  shared · 3 at once · 2.0 s",
            "✗ read d.py  failed · shared · 1 ms",
            "│ No such file.",
        ]


async def test_corrections_stay_at_the_end_until_they_settle():
    async with transcript_of(size=TALL) as (view, _):
        receipt(view, "uv", "accepted")
        receipt(view, "pip", "accepted")
        view.set_waiting("bash to finish")
        view.apply(events.Notice("Trying again", "warning"))
        assert lines(view) == [
            "! Trying again",
            "↳ use uv",
            "correction · accepted",
            "↳ use pip",
            "correction · accepted · waiting for bash to finish · f6 hurries",
        ]
        applied = user("use uv", origin="correction")
        receipt(view, "uv", "applied", message_id=applied.id)
        view.apply(events.MessageAdded(applied))
        receipt(view, "pip", "rejected", reason="a hook vetoed it")
        assert lines(view)[1:] == [
            "↳ use uv",
            "correction · applied",
            "↳ use pip",
            "correction · rejected: a hook vetoed it",
        ]


@pytest.mark.parametrize(
    ("stop", "mark"),
    [("cut", "cut short by a correction"), ("interrupted", "interrupted"), ("length", "stopped at the length limit")],
)
async def test_an_answer_that_ends_early_is_marked_and_loses_its_unstored_call(stop, mark):
    message = assistant("Half", call("bash", command="ls"), stop=stop)
    async with transcript_of() as (view, _):
        stream(view, message)
        del message.parts[1]
        view.apply(events.MessageAdded(message))
        assert lines(view) == ["Half", f"└ {mark}"]


async def test_a_shell_line_is_shown_once():
    run = call("bash", command="git status")
    done = result(run, "clean", "exit 0")
    message = Message("user", [Text("!git status"), done, Text("for the model", True)], origin="shell")
    expected = ["! git status", "│ clean", "✓ exit 0 · exclusive · 1.5 s"]
    async with transcript_of() as (view, _):
        view.apply(events.CallChanged(run, "exclusive"))
        view.apply(events.CallOutput(run.call_id, "cle"))
        assert lines(view)[:2] == ["! git status", "│ cle"]
        view.apply(events.CallFinished(run, done))
        view.apply(events.MessageAdded(message))
        assert lines(view) == expected
        view.load(lambda before: [] if before else [message])
        assert lines(view) == expected


async def test_unknown_tools_and_bad_arguments_stay_text():
    odd, broken = call("web_find", query="[/ \x1b[2J", tags=[1]), ToolCall("read", '{"filePath": 5')
    output = "\n".join(f"hit {number}" for number in range(9))
    messages = [assistant(odd, broken), tool(odd, output), tool(broken, "Bad arguments", status="not_run")]
    async with transcript_of(messages, size=TALL) as (view, _):
        assert lines(view) == [
            "✓ web_find query: [/ ␛[2J  tags: [1]  exclusive · 1.5 s",
            *(f"│ hit {number}" for number in range(5)),
            "│ … 4 more lines · f5 unfolds",
            '– read {"filePath": 5  not run',
            "│ Bad arguments",
        ]


async def test_a_narrow_screen_keeps_the_state_of_a_long_command():
    run = call("bash", command="pytest " + "tests/long_name.py " * 9)
    async with transcript_of([assistant(run), tool(run, summary="exit 0")], size=(50, 9)) as (view, _):
        title, status = lines(view)
        assert title.startswith("✓ bash pytest") and title.endswith("…")
        assert status == "exit 0 · exclusive · 1.5 s"


async def test_the_welcome_shows_until_there_is_something_else():
    async with transcript_of() as (view, _):
        view.set_welcome([[Segment("Hello")]])
        view.apply(events.QueueChanged())
        view.scroll_pages(-1)
        view.to_start()
        assert screen(view) == ["Hello"]
        view.apply(events.MessageAdded(user("hi")))
        assert lines(view) == ["› hi"]
