import pytest

from axtui.errors import Invalid
from axtui.events import CallOutput, QuestionAsked, TurnEnded
from axtui.features.toolkit.questions import Questions
from axtui.features.toolkit.subagents import Subagents
from tests.support.model_server import Call, Fail, Hold, Say
from tests.support.sessions import BlockedCommand, Driver, Latches


def task(prompt="do it", **more):
    return Call("task", description="Helper", prompt=prompt, **more)


async def held_child(run, *next_steps, **more):
    """Starts a subagent whose first answer is a call that stays unfinished until the hold is released."""
    hold = Hold()
    run.server.script(Say(task(**more)), Say(Call("glob", pattern="*", hold=hold)), *next_steps)
    await run.session.submit("work")
    await run.server.request(2)
    subagents = run.session.feature(Subagents)
    return Driver(subagents.open(next(iter(subagents.running))), run.server), hold


async def test_a_subagent_works_in_its_own_session_and_reports(start, server, project):
    run = start()
    await run.session.model.choose("other")
    write = Say(Call("write", filePath="a", content="x"), task())
    await run.ask("secret plan", Say(task()), write, Say("Wrote a."), Say("Fine."))
    first, second = server.requests[1:3]
    assert (first.model, first.user_texts, "task" in first.tools) == ("other", ["do it"], False)
    assert 'There is no tool "task"' in second.turns[-1][1]
    (result,), runtime = run.results, run.session.runtime
    assert (result.status, result.lane, (project / "a").read_text()) == ("ok", "exclusive", "x")
    assert result.output.startswith("Wrote a.")
    assert run.seen(CallOutput)[0].tail == "write a"
    assert runtime.sessions.get(result.data["sessionID"]).parent_id == run.session.id
    assert list(runtime.open_sessions) == [info.id for info in runtime.sessions.recent(project)] == [run.session.id]


async def test_its_spend_counts_in_the_parents_but_not_as_context(start):
    run = start()
    steps = [Say(task(), tokens=1), Say(Call("glob", pattern="*"), tokens=20), Say("a", tokens=300), Say("b", tokens=4)]
    await run.ask("work", *steps)
    spend = run.session.model.spend
    assert (spend.tokens.input + spend.tokens.cache_read, spend.requests) == (325, 4)
    assert spend.context < 20


async def test_read_only_subagents_overlap_and_cannot_change_anything(start, server, project):
    run = start(Latches)
    tries = Say(Call("write", filePath="a", content=""), Call("bash", command="touch b"), Call("look", label="x"))
    server.script(Say(task(readOnly=True), task(readOnly=True), Call("change", label="after")), tries, tries)
    await run.session.submit("work")
    await run.until(lambda: len({event.call_id for event in run.seen(CallOutput) if "look" in event.tail}) == 2)
    subagents, own = run.session.feature(Subagents), run.session.feature(Latches)
    assert own.overlaps == []
    assert not {"write", "edit", "bash", "notebook_edit", "change"} & set(server.requests[1].tools)
    for child_id in list(subagents.running):
        subagents.open(child_id).feature(Latches).let_go("x")
    own.let_go("after")
    await run.idle()
    assert [result.lane for result in run.results] == ["shared", "shared", "exclusive"]
    assert list(project.iterdir()) == []


@pytest.mark.parametrize("change", ["parent tightens", "child loosens", "settings reload"])
async def test_it_never_has_more_permission_than_its_parent(start, project, change):
    run = start()
    if change != "parent tightens":
        run.session.set_permission_mode("plan")
    child, hold = await held_child(run, Say(Call("write", filePath="a", content="")))
    if change == "parent tightens":
        run.session.set_permission_mode("plan")
    elif change == "child loosens":
        await child.session.submit("/mode full")
    else:
        run.session.runtime.reload_settings()
    hold.release()
    await run.idle()
    assert (child.results[-1].status, list(project.iterdir())) == ("refused", [])
    assert "Refused calls: 1." in run.results[0].output


async def test_its_approvals_and_questions_are_answered_in_the_parent(start, server, project):
    run = start(permission_mode="ask")
    server.script(Say(task()), Say(Call("bash", command="touch a"), Call("question", question="Which?")))
    await run.session.submit("work")
    approval = await run.approval()
    assert 'subagent "Helper"' in approval.reason
    run.session.approvals.answer(approval.id, "once")
    question = (await run.until(lambda: run.seen(QuestionAsked)))[0].question
    run.session.feature(Questions).answer(question.id, "blue")
    await run.idle()
    assert (question.asker, (project / "a").exists()) == ("Helper", True)
    assert server.requests[2].turns[-1] == ("tool", "The user answered: blue")


async def test_the_user_can_steer_it_and_the_parent_hears_of_that(start, server):
    run = start()
    child, hold = await held_child(run)
    await child.steer("only the tests")
    hold.release()
    await run.idle()
    assert server.requests[2].turns[-1] == ("user", "only the tests")
    assert 'The user also told it: "only the tests"' in run.results[0].output


async def test_the_parents_interrupt_stops_it_before_its_next_call_and_ends_its_commands(start, server, project):
    run, blocked = start(Latches), BlockedCommand(project)
    calls = Call("bash", command=blocked.command, background=True), Call("change", label="a"), Call("change", label="b")
    child, hold = await held_child(run, Say(*calls))
    hold.release()
    await blocked.started()
    latches = child.session.feature(Latches)
    await child.until(lambda: latches.running == ["a"])
    latches.let_go("a", "b")
    await run.session.interrupt()
    await blocked.ended()
    assert [result.status for result in child.results[-2:]] == ["interrupted", "not_run"]
    assert (run.results[0].status, len(server.requests)) == ("interrupted", 3)


async def test_interrupting_the_subagent_leaves_the_parent_working(start, server):
    run = start()
    child, _ = await held_child(run, Say("Without it, then."))
    await child.session.interrupt()
    await run.idle()
    assert "the user stopped it" in server.requests[2].turns[-1][1]
    assert run.seen(TurnEnded)[0].outcome == "finished"


async def test_hurry_stops_it_keeps_its_command_and_it_can_be_continued(start, server, project):
    run, blocked = start(), BlockedCommand(project)
    child, hold = await held_child(run, Say(Call("bash", command=blocked.command), Call("bash", command="touch a")))
    hold.release()
    await blocked.started()
    await run.steer("other way")
    run.session.hurry()
    await run.idle()
    assert server.requests[3].user_texts == ["work", "other way"]
    assert [result.status for result in child.results[-2:]] == ["ok", "not_run"]
    assert f"background: job_1. To continue it, give taskID {child.session.id}." in run.results[0].output
    assert blocked.alive
    await run.ask("go on", Say(task("finish", taskID=child.session.id)), Say(Call("bash_kill", id="job_1")))
    assert server.requests[5].user_texts == ["do it", "finish"]
    await blocked.ended()


async def test_hurry_cuts_its_stream_and_keeps_what_the_user_told_it(start, server):
    run = start()
    child, _ = await held_child(run)
    await child.steer("for the subagent")
    await run.steer("other way")
    run.session.hurry()
    await run.idle()
    assert (run.results[0].status, server.requests[2].user_texts[-1]) == ("interrupted", "other way")
    assert child.line == [("for the subagent", "paused")]


async def test_once_ended_it_can_be_read_also_after_a_restart_but_not_run(start, server):
    run = start()
    await run.ask("work", Say(task()), Say("The report."))
    await run.session.runtime.close_session(run.session)
    subagents = start(resume=run.session.id).session.feature(Subagents)
    (listed,) = subagents.listing()
    child = Driver(subagents.open(listed.id), server)
    assert (listed.title, listed.state, child.messages[-1].text) == ("Helper", "finished", "The report.")
    with pytest.raises(Invalid, match="has ended"):
        await child.session.submit("more")
    await child.ask("/retry")
    assert len(server.requests) == 3


async def test_failures_are_error_results(start):
    run = start()
    await run.ask("work", Say(task(" "), task(taskID=run.session.id), task()), Fail(400, "no such model"))
    assert [result.status for result in run.results] == ["error"] * 3
    for result, cause in zip(run.results, ["is empty", "no subagent", "no such model"], strict=True):
        assert cause in result.output


async def test_closing_a_working_subagent_leaves_the_parents_commands(start, project):
    run, blocked = start(), BlockedCommand(project)
    run.session.workspace.jobs.start(blocked.command)
    await blocked.started()
    child, _ = await held_child(run)
    await run.session.runtime.close_session(child.session)
    await run.idle()
    assert (run.results[0].status, blocked.alive) == ("interrupted", True)
