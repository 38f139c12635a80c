"""Text from a model, a file, a command or a server reaches the real terminal only as text."""

import json
import re
import shlex

import pytest

from axtui.ui.actions import ACTIONS
from tests.support.model_server import Call, Fail, Say, Think
from tests.support.terminal import AXTUI, ENTER
from tests.worktree.repos import commit

ODD = "odd\x1b]777;x\x07\x1b[777m\x9b777m\x1bP777\x1b\\\u202e\u2066\x08\x0e\r[bold]end"
OBEYED = re.compile(rb"\x1b[\[\]P]777|\xc2[\x80-\x9f]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]|[\x08\x0e]|\r\[bold")
MARKDOWN = f"# {ODD}\n{ODD} &#x202e; [{ODD}](<{ODD}>) `{ODD}`\n\n|{ODD}|\n|-|\n|{ODD}|\n\n```{ODD}\n{ODD}\n```\n"
VIEWS = ["queue", "evidence", "diff", "undo", "model", "sessions", "fork", "tasks", "todo", "jobs", "mcp", "history"]


@pytest.fixture
def project(tmp_path):
    """Its name, its branch, a file's name and content, a check and a setting are all odd."""
    folder = tmp_path.resolve() / f"{ODD}\nproject"
    folder.mkdir()
    check = {"command": f"echo {shlex.quote(ODD)}; false"}
    settings = {"theme": ODD, "verify": {"checks": {ODD: check}}}
    commit(folder, {f"{ODD}\n.txt": f"{ODD}\n", ".ax-code/axtui.json": json.dumps(settings)})
    (folder / ".git/refs/heads/main").rename(folder / ".git/refs/heads/odd\u202e\x9b777m")
    (folder / ".git/HEAD").write_text("ref: refs/heads/odd\u202e\x9b777m\n")
    return folder


@pytest.fixture
def odd_model(server):
    server.pages["/v1/models"] = {"data": [{"id": "m"}, {"id": ODD}]}
    calls = [
        Call("read", filePath=f"{ODD}\n.txt"),
        Call("read", filePath=ODD),
        Call("grep", pattern=ODD),
        Call("grep", pattern="odd"),
        Call("edit", filePath=f"{ODD}\n.txt", oldString="end", newString=ODD),
        Call("bash", command=f"cat odd*; touch {shlex.quote(ODD)}; false"),
        Call("bash", command=f"echo {shlex.quote(ODD)}", background=True),
        Call("todo", todos=[{"content": ODD, "status": "in_progress"}]),
        Call("task", description=ODD, prompt=ODD),
        Call("batch", calls=[{"tool": ODD, "parameters": {ODD: ODD}}]),
        Call("question", question=ODD, options=[ODD]),
    ]
    server.script(Say(Think(ODD), MARKDOWN, *calls), Say(MARKDOWN), Fail(400, ODD))


def obeyed(output):
    return [output[max(0, found.start() - 80) : found.end()] for found in OBEYED.finditer(output)][:3]


async def test_no_view_of_the_client_holds_a_control_character(start, client, odd_model):
    run = start(permission_mode="ask")
    app, frames = await client(run, size=(150, 120)), []

    async def look(what):
        app.redraw()
        await app.pilot.pause()
        frames.append(what)
        rows = [strip.text for strip in app.screen._compositor.render_strips()]
        assert [row for row in rows if re.search("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", row)] == [], what

    await app.press(f"\x1b[200~{ODD}\x1b[201~{ENTER}\x1b[200~{ODD}\x1b[201~{ENTER}")
    while await run.until(lambda: app.waiting or not run.session.busy) is not True:
        await look("waiting")
        await app.press("\t")
        await look("answering")
        await app.press("y" if run.session.approvals.pending else f"an answer{ENTER}")
        await run.until(lambda: app.dialog is None)
        app._find_waiting()
    assert [result.name for result in run.results if result.status == "error"] == ["read", "grep", "bash", "batch"]
    for view in ["fold", *VIEWS]:
        await app.perform(next(action for action in ACTIONS.values() if action.slash == view))
        await app.until(lambda view=view: view == "fold" or "␛" in app.text)
        await look(view)
        while app.dialog:
            app.close_dialog()
    await app.press("@o")
    await app.shows("completes")
    await look("completion")
    assert frames.count("answering") == 4


def test_nor_do_the_screen_the_title_and_the_notification(terminal, odd_model, home):
    (home / ".config/axtui").mkdir(parents=True)
    (home / ".config/axtui/axtui.json").write_text('{"notify": "desktop"}')
    screen = terminal(ODD, size=(150, 60)).shows("Waiting for you")
    screen.send(f"\tan answer{ENTER}")
    screen.until(lambda: b"\x1b]9;failed" in screen.output, "the notification")
    screen.process.terminate()
    screen.exit_code()
    assert "odd␛]777".encode() in screen.output
    assert obeyed(screen.output) == []


@pytest.mark.parametrize("output", ["text", "json"])
def test_nor_does_the_output_of_any_subcommand(terminal, server, odd_model, tmp_path, output):
    def printed(*arguments):
        screen = terminal('"$0" "$@"; echo that is all', AXTUI, *arguments, program=("sh", "-c"), bare=True)
        text = screen.until(lambda: b"that is all" in screen.output).output
        assert b"odd" in text and b"Internal error" not in text and obeyed(text) == [], arguments
        return text.decode()

    model, as_json = ["--base-url", server.url, "--model", "m2"], ["--json"] * (output == "json")
    printed("run", ODD, *model, "--permission-mode", "full", "--format", output)
    session = re.search(r"ses_\w+", printed("session", "list", *as_json))[0]
    printed("session", "export", session, "--format", "json" if as_json else "markdown")
    printed("verify", *as_json)
    (tmp_path / "runs").write_text("".join(json.dumps(record(arm)) + "\n" for arm in (ODD, "b")))
    printed("eval", "compare", str(tmp_path / "runs"), ODD, "b", *as_json)
    if not as_json:
        printed("doctor", *model)
        printed("trust")


def record(arm):
    return {
        **dict.fromkeys(["taskID", "model", "runtimeRevision", "cohort"], ODD),
        **dict.fromkeys(["repetition", "elapsedMs", "startedAt"], 1),
        "arm": arm,
        "outcome": "completed",
        "verified": True,
        "metricsStatus": "unavailable",
        "plan": {"tasks": 1, "repetitions": 1, "arms": [ODD, "b"]},
        "environment": {"cpus": 1, **dict.fromkeys(["system", "machine", "axtui", "python", "node", "git"], ODD)},
    }


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("echo a \\\r\ntouch b", "echo a \\␍"),
        ("echo a\xa0# ; touch b", "echo a<U+00A0># ; touch b"),
        ("./l\u200bs\U000e0041 \u200f\u3164", "./l<U+200B>s<U+E0041> <U+200F><U+3164>"),
        ("touch año 你好", "touch año 你好"),
    ],
    ids=["carriage return", "no-break space", "invisible", "other scripts"],
)
async def test_an_approval_shows_what_only_looks_like_a_space_or_like_nothing(start, client, server, command, shown):
    run = start(permission_mode="ask")
    app = await client(run)
    server.script(Say(Call("bash", command=command)))
    await run.session.submit("work")
    await app.shows(f"│ {shown}")
