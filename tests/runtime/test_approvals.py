import pytest

from axtui.errors import NotFound
from axtui.events import ApprovalAsked
from tests.support.model_server import Call, Say


async def test_an_edit_shows_its_diff_and_waits(start, server, project):
    run = start(permission_mode="ask")
    (project / "a.py").write_text("x = 1\n")
    server.script(Say(Call("edit", filePath="a.py", oldString="1", newString="2")))
    await run.session.submit("work")
    approval = await run.approval()
    assert "-x = 1\n+x = 2" in approval.diff
    assert (project / "a.py").read_text() == "x = 1\n"
    run.session.approvals.answer(approval.id, "once")
    with pytest.raises(NotFound):
        run.session.approvals.answer(approval.id, "refuse")
    await run.idle()
    assert (project / "a.py").read_text() == "x = 2\n"


async def test_a_refusal_tells_the_model_why(start, server, project):
    run = start(permission_mode="ask")
    server.script(Say(Call("bash", command="touch made")))
    await run.session.submit("work")
    approval = await run.approval()
    assert approval.subject == "touch made"
    run.session.approvals.answer(approval.id, "refuse", "use the Makefile")
    await run.idle()
    assert server.requests[1].turns[-1] == ("tool", "The user refused this call: use the Makefile")
    assert not (project / "made").exists()


async def test_once_asks_again_and_always_outlives_the_session(start, server, project):
    run, step = start(permission_mode="ask"), Say(Call("bash", command="touch made"))
    server.script(step, step, step)
    await run.session.submit("work")
    run.session.approvals.answer((await run.approval(1)).id, "once")
    run.session.approvals.answer((await run.approval(2)).id, "always")
    await run.idle()
    later = start(permission_mode="ask")
    await later.ask("again", step)
    assert [result.status for result in run.results + later.results] == ["ok"] * 4
    assert (len(run.seen(ApprovalAsked)), later.seen(ApprovalAsked)) == (2, [])
    assert [path.name for path in project.iterdir()] == ["made"]


async def test_permission_is_judged_after_earlier_calls_have_changed_the_links(start, server, project):
    outside = project.parent / "outside.txt"
    outside.write_text("private")
    run = start(permission_mode="ask")
    server.script(Say(Call("bash", command=f"ln -s {outside} link"), Call("read", filePath="link")))
    await run.session.submit("work")
    run.session.approvals.answer((await run.approval(1)).id, "once")
    assert (await run.approval(2)).subject == str(outside)


async def test_an_answer_holds_only_for_what_was_asked(start, server, project):
    run, link = start(permission_mode="ask"), project / "link"
    link.symlink_to(project.parent / "one")
    server.script(Say(Call("write", filePath="link", content="x")))
    await run.session.submit("work")
    first = await run.approval(1)
    link.unlink()
    link.symlink_to(project.parent / "two")
    run.session.approvals.answer(first.id, "once")
    await run.idle()
    assert run.results[0].status == "error"
    assert not (project.parent / "two").exists()


async def test_plan_mode_refuses_changes_and_tells_the_model(start, server, project):
    run = start(permission_mode="plan")
    await run.ask("work", Say(Call("write", filePath="a", content="x"), Call("glob", pattern="*")))
    assert [result.status for result in run.results] == ["refused", "ok"]
    assert "Plan mode" in server.requests[0].user_texts[-1]
    assert list(project.iterdir()) == []


async def test_unattended_what_would_ask_is_refused(start):
    run = start(permission_mode="ask", attended=False)
    await run.ask("work", Say(Call("bash", command="touch made")))
    assert run.results[0].status == "refused"
    assert run.seen(ApprovalAsked) == []
