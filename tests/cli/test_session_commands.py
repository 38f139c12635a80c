import json
import subprocess

from tests.support.model_server import Call, Say
from tests.support.terminal import AXTUI, ENTER


def session(project, *arguments):
    return subprocess.run([AXTUI, "session", *arguments], cwd=project, capture_output=True, text=True)


async def test_list_export_events_and_delete(start, project):
    run = start()
    await run.ask("make a file", Say("Writing.", Call("write", filePath="a.md", content="```\nfenced\n```\n")))
    await run.session.submit("/rename A  title")
    session_id = run.session.id
    assert session(project, "list").stdout.startswith(session_id)
    markdown = session(project, "export", session_id).stdout
    assert markdown.startswith("# A title\n")
    assert "## You\n\nmake a file" in markdown
    assert "````diff" in markdown
    exported = json.loads(session(project, "export", session_id, "--format", "json").stdout)
    assert [message["id"] for message in exported["messages"]] == [message.id for message in run.messages]
    events = [json.loads(line) for line in session(project, "events", session_id).stdout.splitlines()]
    assert [event["type"] for event in events] == ["llm.request"] * 2

    assert "open in another axtui" in session(project, "delete", session_id).stderr
    await run.session.runtime.close_session(run.session)
    assert session(project, "delete", session_id).returncode == 0
    assert (
        run.session.database.query("SELECT 1 FROM messages UNION SELECT 1 FROM records WHERE scope = ?", session_id)
        == []
    )
    assert "no session" in session(project, "export", session_id).stderr


def test_a_second_opener_is_offered_a_fork_and_kill_9_frees_the_session(terminal, server):
    server.script(Say("First answer."))
    first = terminal("hello").shows("First answer.")
    second = terminal("--continue").shows("Session in use")
    second.send(ENTER)
    second.shows("First answer.", "This is a fork").send("in the fork" + ENTER)
    assert server.wait(2).user_texts == ["hello", "in the fork"]
    first.process.kill()
    first.exit_code()
    third = terminal("--resume").shows("hello (fork)")
    third.send("\x1b[B" + ENTER + "in the original" + ENTER)
    assert server.wait(3).user_texts == ["hello", "in the original"]
