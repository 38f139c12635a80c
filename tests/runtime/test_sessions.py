import pytest

from axtui.errors import NotFound
from axtui.paths import config_dir, data_dir
from axtui.store.sessions import Draft, SessionInUse
from tests.support.model_server import Call, Fail, Say


async def reopened(start, run):
    await run.session.runtime.close_session(run.session)
    return start(resume=run.session.id)


async def test_a_resumed_session_sends_the_same_history_and_keeps_its_draft_and_queue(start, server):
    run, odd = start(), "a\u2028b\u2029c\x85d [/bold"
    await run.ask(odd, Say("reading", Call("glob", pattern="*")))
    await run.start_answer("second")
    await run.session.submit("queued")
    run.session.save_draft(Draft("half typed"))
    run = await reopened(start, run)
    assert (run.line, run.session.draft().text, run.session.busy) == ([("queued", "paused")], "half typed", False)
    await run.ask("third")
    assert server.requests[-1].messages[:5] == server.requests[-2].messages[:5]
    assert server.requests[-1].user_texts == [odd, "second", "third"]


async def test_a_second_opener_is_refused(start):
    run = start()
    with pytest.raises(SessionInUse):
        start(resume=run.session.id)


async def test_empty_sessions_are_not_kept_or_continued(start):
    run = start()
    runtime = run.session.runtime
    with pytest.raises(NotFound):
        runtime.latest_session()
    await run.ask("hello there")
    empty = runtime.new_session()
    assert runtime.latest_session().info.title == "hello there"
    await runtime.close_session(empty)
    with pytest.raises(NotFound):
        runtime.sessions.get(empty.id)


@pytest.mark.parametrize("role", ["assistant", "tool"])
async def test_a_damaged_record_is_named_and_the_rest_opens(start, server, role):
    run = start()
    await run.ask("first", Say(Call("glob", pattern="*")))
    damaged = next(message.id for message in run.messages if message.role == role)
    run.session.database.query("UPDATE messages SET body = ? WHERE id = ?", b'{"role": \xff', damaged)
    run = await reopened(start, run)
    await run.ask("second")
    assert any(damaged in message.text for message in run.messages if message.role == "note")
    assert server.requests[-1].user_texts == ["first", "second"]


async def test_retry_goes_on_after_an_error_without_repeating_the_prompt(start, server):
    run = start()
    await run.ask("work", Fail(400, "bad moment"))
    assert "bad moment" in run.messages[-1].text
    await run.ask("/retry")
    assert server.requests[-1].turns == [("user", "work")]


async def test_instructions_come_from_the_user_the_repository_and_the_folder(start, server, project):
    (project.parent / ".git").mkdir()
    config_dir().mkdir(parents=True)
    (config_dir() / "AGENTS.md").write_text("mine")
    (project.parent / "AGENTS.md").write_bytes("of the repository\r\n".encode("utf-8-sig"))
    (project / "AGENTS.md").write_text("of the folder", encoding="utf-16")
    await start().ask()
    system = server.requests[0].system
    assert system.index("\nmine") < system.index("\nof the repository\n") < system.index("\nof the folder")


async def test_instructions_are_not_read_through_a_link_to_something_private(start, server, project):
    (project / ".env").write_text("TOKEN=private")
    (project / "AGENTS.md").symlink_to(".env")
    await start().ask()
    assert "private" not in server.requests[0].system.replace(str(project), "")


async def test_keys_reach_neither_commands_nor_the_store(start, server, project, monkeypatch):
    key = "sk-this-is-a-long-test-key"
    monkeypatch.setenv("AXTUI_API_KEY", key)
    (project / "leak.txt").write_text(key)
    run = start()
    await run.ask(
        f"my key is {key}", Say(Call("bash", command='echo "[$AXTUI_API_KEY]"'), Call("read", filePath="leak.txt"))
    )
    assert "[]" in run.results[0].output
    assert key.encode() not in server.requests[-1].raw
    assert all(key.encode() not in path.read_bytes() for path in data_dir().glob("axtui.db*"))


async def test_a_step_reads_and_writes_as_much_of_the_store_late_in_a_session_as_early(start, server):
    run, statements = start(), []
    await run.ask("warm up")
    run.session.database._connection.set_progress_handler(lambda: statements.append(1), 10)
    costs = []
    for _ in range(40):
        statements.clear()
        await run.ask("again", Say(Call("glob", pattern="*")))
        costs.append(len(statements))
    assert costs[-1] < 1.2 * costs[8]
