"""Each test runs against both an embedded runtime and a listening one."""

from contextlib import aclosing

import pytest

from axtui import sdk
from axtui.events import ApprovalAsked, QuestionAsked, Streamed, TurnEnded
from axtui.features.assembly import open_runtime
from axtui.server import feed
from axtui.server.app import OPERATIONS
from axtui.server.serving import serving
from tests.support.api import until_event
from tests.support.model_server import Call, Hold, Say


@pytest.fixture(params=["embedded", "remote"])
async def client(request, project, server):
    settings = {"base_url": server.url, "model": "m"}
    if request.param == "embedded":
        async with sdk.embed(project, settings) as client:
            yield client
    else:
        async with (
            aclosing(open_runtime(project, settings)) as runtime,
            serving(runtime, 0),
            sdk.connect(directory=project) as client,
        ):
            yield client


async def test_steering_a_session_and_its_queue(client, server):
    session, hold = await client.session.create("Titled"), Hold()
    server.script(Say("so far", Hold()), Say("more", hold), Say("done"))
    async with client.events(session.id) as events:
        await client.session.prompt(session.id, "work")
        assert await until_event(events, Streamed, lambda event: event.text == "so far")
        generation = (await client.session.steering(session.id)).generation
        receipt = await client.session.steer(session.id, expected_generation=generation, client_id="c", text="typed")
        assert receipt == sdk.Receipt(session.id, generation, "c", "accepted")
        await until_event(events, Streamed, lambda event: event.text == "more")

        row = (await client.session.prompt(session.id, "queued")).item
        await client.task_queue.pause_all(session.id)
        assert [each.status for each in await client.task_queue.list(session.id)] == ["paused"]
        await client.task_queue.resume_all(session.id)
        steered = await client.task_queue.steer(row.id)
        assert (steered.item.payload.steered_into, steered.receipt.status) == (generation, "accepted")
        assert await client.session.hurry(session.id)
        assert await until_event(events, TurnEnded) == sdk.SessionEvent(session.id, TurnEnded("finished"))
    texts = [message.text for message in await client.session.messages(session.id)]
    assert texts == ["work", "so far", "typed", "more", "queued", "done"]
    await client.session.close(session.id)
    assert [(each.title, each.outcome) for each in await client.session.list()] == [("Titled", None)]


async def test_approvals_wait_for_an_answer_and_errors_keep_their_class(client, server, project):
    session = await client.session.create()
    server.script(Say(Call("bash", command="touch no")), Say(Call("bash", command="touch yes")))
    await client.session.prompt(session.id, "work")
    (approval,) = (await client.session.wait(session.id)).approvals
    async with client.events() as events:
        assert (await until_event(events, ApprovalAsked)).event.approval == approval
    with pytest.raises(sdk.Invalid, match="choice"):
        await client.session.answer_approval(session.id, approval.id, "no")
    await client.session.answer_approval(session.id, approval.id, "refuse", reason="not that name")
    with pytest.raises(sdk.NotFound, match="no longer open"):
        await client.session.answer_approval(session.id, approval.id, "once")
    (approval,) = (await client.session.wait(session.id)).approvals
    row = await client.task_queue.cancel((await client.task_queue.add(session.id, "later")).id)
    with pytest.raises(sdk.Conflict, match="cancelled"):
        await client.task_queue.pause(row.id)
    await client.session.answer_approval(session.id, approval.id, "once")
    assert not (await client.session.wait(session.id)).busy
    assert [path.name for path in project.iterdir()] == ["yes"]
    assert "not that name" in server.requests[1].turns[-1][1]


async def test_a_question_is_answered_and_the_verdict_follows(client, server):
    session = await client.session.create()
    server.script(Say(Call("question", question="Which name?", options=["a", "b"])), Say("All done!"))
    await client.session.prompt(session.id, "work")
    (question,) = (await client.session.wait(session.id)).questions
    async with client.events() as events:
        assert (await until_event(events, QuestionAsked)).event.question == question
    await client.session.answer_question(session.id, question.id, question.options[1])
    await client.session.wait(session.id)
    assert server.requests[-1].turns[-1] == ("tool", "The user answered: b")
    assert (await client.session.verdict(session.id)).stop_reason == "UNVERIFIED"


async def test_lost_events_raise(client, monkeypatch):
    session = await client.session.create()
    async with client.events() as events:
        monkeypatch.setattr(feed, "MAX_BACKLOG_BYTES", 0)
        monkeypatch.setattr(feed, "ALWAYS_KEPT_EVENTS", 0)
        await client.session.prompt(session.id, "work")
        with pytest.raises(sdk.AxtuiError, match="too slowly"):
            await until_event(events, TurnEnded)


async def test_every_route_is_a_method(project):
    async with sdk.embed(project) as client:
        methods = [*vars(client.session).values(), *vars(client.task_queue).values()]
    assert sorted(each.__doc__ for each in methods) == sorted(each.function.__doc__ for each in OPERATIONS)


async def test_a_wrong_token_and_a_listener_that_is_gone_are_clear_errors(start):
    async with serving(start().session.runtime, 0) as url, sdk.connect(url, "wrong") as client:
        with pytest.raises(sdk.AxtuiError, match="AXTUI_TOKEN"):
            await client.session.list()
    async with sdk.connect(url, "wrong") as client:
        with pytest.raises(sdk.AxtuiError, match=f"No answer from axtui at {url}"):
            await client.session.list()
