import pytest

from axtui.errors import NotFound
from axtui.events import Notice
from tests.support.model_server import Call, Say
from tests.support.sessions import BlockedCommand, Latches


def news(request):
    return [text for text in request.user_texts if "has ended" in text]


def background(command):
    return Call("bash", command=command, background=True)


async def test_the_model_is_told_once_at_the_next_step_without_the_output(start, server, project):
    run, blocked = start(Latches), BlockedCommand(project)
    steps = Say(background(f"{blocked.command}; exit 3"), Call("look", label="a")), Say(Call("glob", pattern="*"))
    server.script(*steps)
    await run.session.submit("work")
    await blocked.started()
    blocked.release()
    await run.session.workspace.jobs.get("job_1").process.exited
    run.session.feature(Latches).let_go("a")
    await run.idle()
    assert "job_1 has ended (exit 3)" in server.requests[1].turns[-1][1]
    assert len(news(server.requests[2])) == 1
    assert "released" not in news(server.requests[2])[0]


async def test_an_end_while_idle_starts_no_turn_and_goes_with_the_next_prompt(start, server):
    run = start()
    await run.ask("work", Say(background("cat")))
    await run.ask("/jobs")
    assert run.seen(Notice)[-1].text == "job_1  running  cat"
    with pytest.raises(NotFound):
        await run.session.submit("/jobs kill job_2")
    await run.ask("/jobs kill job_1")
    assert (run.seen(Notice)[-1].text, len(server.requests)) == ("job_1  killed  cat", 2)
    await run.ask("more")
    assert news(server.requests[2]) == ["Background command job_1 has ended (killed): cat"]


async def test_an_end_that_the_model_has_seen_is_not_repeated(start, server):
    run = start()
    seen = Call("bash_kill", id="job_1"), background("true"), Call("bash_output", id="job_2", wait=20_000)
    await run.ask("work", Say(background("cat"), *seen))
    assert [result.data["state"] for result in run.results[1::2]] == ["killed", "exited"]
    assert news(server.requests[1]) == []


async def test_a_resumed_model_learns_that_its_commands_ended_with_axtui(start, server):
    run = start()
    await run.ask("work", Say(background("cat")))
    await run.session.runtime.close_session(run.session)
    await start(resume=run.session.id).ask("more")
    assert news(server.requests[2]) == ["Background command job_1 has ended (killed): cat"]
