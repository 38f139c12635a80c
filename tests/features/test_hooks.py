import asyncio
import json

import pytest

from axtui.config.layers import project_settings_path, user_settings_path
from axtui.errors import Invalid
from axtui.events import Notice
from axtui.features.hooks.feature import MOST_RETURNS
from tests.support.model_server import Call, Say
from tests.support.sessions import BlockedCommand

LOG = {"command": "cat >> events.jsonl"}
NO_SECRETS = {"command": "if grep -q секрет; then echo 'no secrets, please' >&2; exit 2; fi"}
BROKEN = [
    ({"command": "echo oops >&2; exit 1"}, "failed with exit code 1. oops"),
    ({"command": "no-such-program"}, "failed with exit code 127"),
    ({"command": "kill -KILL $$"}, "failed with exit code 137"),
    ({"command": "sleep 600", "timeout": 0.05}, "did not finish within 0.05 s"),
]


def logged(project):
    return [json.loads(line) for line in (project / "events.jsonl").read_text().splitlines()]


def save(path, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def warnings(run):
    return [notice.text for notice in run.seen(Notice) if notice.level == "warning"]


async def test_every_event_arrives_as_json_in_order(start, project):
    events = ["session_start", "prompt_submit", "before_tool", "after_tool", "stop", "before_compaction", "session_end"]
    run = start(hooks={event: [LOG] for event in events})
    await run.ask('say "hi" $(touch never)', Say(Call("bash", command="echo hi")), Say("Said."))
    await run.ask("/compact", Say("A summary."))
    await run.session.runtime.close_session(run.session)
    seen = {event["event"]: event for event in logged(project)}
    assert [event["event"] for event in logged(project)][2:] == events[2:]
    assert {(each["sessionID"], each["directory"]) for each in seen.values()} == {(run.session.id, str(project))}
    assert seen["session_start"]["resumed"] is False
    assert (seen["prompt_submit"]["text"], seen["prompt_submit"]["correction"]) == ('say "hi" $(touch never)', False)
    assert (seen["before_tool"]["tool"], seen["before_tool"]["arguments"]) == ("bash", {"command": "echo hi"})
    assert (seen["after_tool"]["status"], seen["after_tool"]["output"]) == ("ok", "hi")
    assert seen["stop"]["answer"] == "Said."
    assert not (project / "never").exists()

    await start(resume=run.session.id, hooks={"session_start": [LOG]}).ask()
    assert logged(project)[-1]["resumed"] is True


async def test_what_a_start_hook_prints_reaches_the_first_request(start, server):
    run = start(hooks={"session_start": [{"command": "sleep 0.1; echo on branch tea"}, {"command": "exit 9"}]})
    await run.ask()
    assert "on branch tea" in server.requests[0].system
    assert warnings(run) == ["The session_start hook `exit 9` failed with exit code 9."]


async def test_a_vetoed_prompt_is_stored_by_no_path(start, server):
    run = start(hooks={"prompt_submit": [NO_SECRETS]})
    session = run.session
    for send in session.submit, session.enqueue, session.steer_draft, session.turns.ask:
        with pytest.raises(Invalid, match="no secrets, please"):
            await send("мой секрет")
    hold = await run.start_answer()
    row = await session.submit("harmless")
    with pytest.raises(Invalid, match="no secrets, please"):
        await session.edit_row(row.id, "секрет")
    hold.release()
    await run.idle()
    assert run.said == server.requests[-1].user_texts == ["work", "harmless"]


async def test_each_text_is_seen_once(start, project):
    run = start(hooks={"prompt_submit": [LOG]})
    hold = await run.start_answer("first")
    await run.session.submit("queued")
    await run.session.enqueue("enqueued")
    await run.session.submit("!true")
    await run.session.steer_draft("correction")
    hold.release()
    await run.idle()
    seen = [(event["text"], event["correction"]) for event in logged(project)]
    assert seen == [("first", False), ("queued", False), ("enqueued", False), ("correction", True)]
    assert run.said == ["first", "correction", "queued", "enqueued", "!true"]


async def test_a_slow_hook_does_not_reorder_prompts(start):
    run = start(hooks={"prompt_submit": [{"command": "if grep -q first; then sleep 0.1; fi"}]})
    await asyncio.gather(run.session.submit("first"), run.session.submit("second"))
    await run.idle()
    assert run.said == ["first", "second"]


async def test_a_vetoed_correction_is_rejected_and_its_row_stays(start):
    run = start(
        hooks={"prompt_submit": [{"command": "if grep -q '\"correction\": true'; then echo later; exit 2; fi"}]}
    )
    await run.start_answer()
    row = await run.session.submit("queued")
    receipt = await run.steer("typed")
    steered = await run.session.steering.steer_row(row.id)
    assert [(each.status, each.reason) for each in (receipt, steered.receipt)] == [("rejected", "later")] * 2
    assert run.session.queue.rows.get(row.id) == row
    assert run.said == ["work"]


async def test_a_vetoed_draft_stays_in_the_composer(start, client):
    run = start(hooks={"prompt_submit": [NO_SECRETS]})
    app = await client(run)
    await run.start_answer()
    await app.press("секрет\x13")
    await app.shows("no secrets, please")
    assert app.draft == "секрет"


@pytest.mark.parametrize(("hook", "reason"), BROKEN)
async def test_a_broken_guard_refuses(start, project, hook, reason):
    with pytest.raises(Invalid, match=reason):
        await start(hooks={"prompt_submit": [hook]}).session.submit("work")
    run = start(hooks={"before_tool": [hook, LOG]})
    await run.ask("work", Say(Call("bash", command="touch ran")))
    assert run.results[0].status == "refused"
    assert reason in run.results[0].output
    assert not list(project.iterdir())


async def test_a_tool_hook_refuses_only_the_tools_that_it_names(start, project):
    hooks = [{"command": "echo use the linter; exit 2", "tools": ["ba*"]}, {"command": "exit 1", "tools": ["edit"]}]
    run = start(hooks={"before_tool": hooks})
    await run.ask("work", Say(Call("bash", command="touch ran"), Call("write", filePath="new", content="x")))
    assert [result.status for result in run.results] == ["refused", "ok"]
    assert run.results[0].output == "Refused by a hook: use the linter"
    assert [path.name for path in project.iterdir()] == ["new"]


async def test_a_passing_hook_grants_no_permission(start):
    run = start(attended=False, permission_mode="ask", hooks={"before_tool": [{"command": "true"}]})
    await run.ask("work", Say(Call("bash", command="touch ran")))
    assert run.results[0].status == "refused"


async def test_an_after_hook_can_tell_the_model_and_its_failure_costs_only_a_warning(start, server):
    flood = "yes line too long | head -c 5000000; exit 2"
    run = start(hooks={"after_tool": [{"command": "exit 1"}, {"command": "echo unheard"}, {"command": flood}]})
    await run.ask("work", Say(Call("bash", command="echo done")))
    told = server.requests[1].turns[-1][1]
    assert (run.results[0].status, told[:4]) == ("ok", "done")
    assert "line too long" in told
    assert "unheard" not in told
    assert len(told) < 9000
    assert warnings(run) == ["The after_tool hook `exit 1` failed with exit code 1."]


async def test_a_stop_hook_sends_the_model_back_a_bounded_number_of_times(start, server):
    run = start(hooks={"stop": [{"command": "echo the changelog is missing; exit 2"}]})
    await run.ask()
    assert len(server.requests) == 1 + MOST_RETURNS
    assert "the changelog is missing" in server.requests[1].user_texts[-1]
    assert (run.messages[-1].role, run.messages[-1].level) == ("note", "warning")
    await run.ask()
    assert len(server.requests) == 2 * (1 + MOST_RETURNS)


@pytest.mark.parametrize("event", ["before_tool", "after_tool", "stop"])
async def test_an_interrupt_ends_a_running_hook(start, server, tmp_path, event):
    blocked = BlockedCommand(tmp_path)
    run = start(hooks={event: [{"command": blocked.command}]})
    server.script(Say(Call("bash", command="true")))
    await run.session.submit("work")
    await blocked.started()
    await run.session.interrupt()
    await blocked.ended()
    assert run.results[0].status == ("not_run" if event == "before_tool" else "ok")


async def test_a_hook_need_not_read_a_large_event(start):
    run = start(hooks={"prompt_submit": [{"command": "true"}]})
    await run.session.admit("x" * 2_000_000 + "\udcff")
    assert not run.seen(Notice)


async def test_hooks_get_no_provider_key(start, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-user")
    monkeypatch.setenv("MINE", "kept")
    await start(hooks={"stop": [{"command": 'echo "$MINE/$OPENAI_API_KEY" > seen'}]}).ask()
    assert (project / "seen").read_text() == "kept/\n"


async def test_a_projects_hooks_wait_for_trust_and_then_add_to_the_users(start, project):
    def hooks(who):
        return {event: [{"command": f"echo {who} {event} >> order"}] for event in ("session_start", "stop")}

    save(user_settings_path(), hooks=hooks("user"))
    save(project_settings_path(project), hooks=hooks("project"))
    run = start()
    await run.ask()
    await run.ask("/trust")
    await run.ask()
    order = ["user session_start", "user stop", "project session_start", "user stop", "project stop"]
    assert (project / "order").read_text().splitlines() == order


async def test_a_child_session_is_guarded_but_has_no_start_or_stop(start, project):
    run = start(hooks={event: [LOG] for event in ("session_start", "before_tool", "stop", "session_end")})
    await run.ask("work", Say(Call("task", description="child", prompt="work")), Say(Call("bash", command="true")))
    child_id = run.results[0].data["sessionID"]
    assert child_id not in run.session.runtime.open_sessions
    of_child = [(event["event"], event["parentID"]) for event in logged(project) if event["sessionID"] == child_id]
    assert of_child == [("before_tool", run.session.id)]


@pytest.mark.parametrize(
    ("hooks", "words"),
    [
        ({"before_tools": []}, 'did you mean "before_tool"'),
        ({"stop": [{"command": " "}]}, "hooks.stop.0: the command is empty"),
        ({"stop": [{"command": "true", "timeout": 0}]}, "timeout is in seconds"),
        ({"stop": [{"command": "true", "tools": ["bash"]}]}, "hooks.stop.0.tools: unknown key"),
    ],
)
async def test_a_mistake_in_the_settings_is_named(start, hooks, words):
    save(user_settings_path(), hooks=hooks)
    with pytest.raises(Invalid, match=words):
        start()
