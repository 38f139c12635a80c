import pytest

from axtui.errors import Invalid
from axtui.providers.info import ModelInfo
from axtui.runtime import capability
from axtui.runtime.estimates import text_tokens
from axtui.runtime.features import Feature
from axtui.runtime.request_log import request_events
from tests.support.model_server import Call, Say

CAPABLE = {"context_window": 64_000, "reasoning": True, "tools": True, "efforts": ["low", "medium", "high"]}
FAILS, WORKS = Say(Call("read", filePath="missing")), Say(Call("glob", pattern="*"))


def model(**changes):
    return {"models": {"m": {key: value for key, value in (CAPABLE | changes).items() if value is not None}}}


def efforts(server):
    return [request.body.get("reasoning_effort") for request in server.requests]


def resolutions(run):
    return [event["capabilityResolution"] for event in request_events(run.session.database, run.session.id).all()]


async def test_two_failures_ask_for_deeper_reasoning_until_a_success_or_a_real_message(start, server):
    run = start(**model())
    await run.ask("work", FAILS, FAILS, WORKS, FAILS, FAILS, Say("stuck"))
    await run.ask("try again")
    assert efforts(server) == [None, None, "high", None, None, "high", None]
    assert [each["consecutiveToolFailures"] for each in resolutions(run)] == [0, 1, 2, 0, 1, 2, 0]


async def test_a_synthetic_message_does_not_reset_the_count(start, server):
    class Reminding(Feature):
        async def before_step(self, generation):
            generation.tell_model("a reminder")

    await start(Reminding, **model()).ask("work", FAILS, FAILS)
    assert efforts(server)[-1] == "high"


@pytest.mark.parametrize(
    ("settings", "sent", "reason"),
    [
        ({"effort": "low", **model()}, "low", "explicit"),
        (model(options={"reasoning_effort": "medium"}), "medium", "configured_options"),
        (model(efforts=[]), None, "no_usable_level"),
    ],
)
async def test_what_wins_over_deeper_reasoning(start, server, settings, sent, reason):
    run = start(**settings)
    await run.ask("work", FAILS, FAILS)
    assert (efforts(server)[-1], resolutions(run)[-1]["reasoning"]["reason"]) == (sent, reason)


@pytest.mark.parametrize(
    ("attended", "changes", "packed"),
    [
        (False, {}, True),
        (True, {}, False),
        (False, {"context_window": 63_999}, False),
        (False, {"reasoning": None, "efforts": None}, False),
        (False, {"tools": None}, False),
        (False, {"reasoning": False}, False),
        (False, {"restrictions": ["context_pack"]}, False),
    ],
)
async def test_who_gets_the_context_pack(start, server, attended, changes, packed):
    run = start(attended=attended, **model(**changes))
    await run.ask("work")
    assert (b"context-pack" in server.requests[0].raw) == packed == resolutions(run)[0]["contextPack"]


async def test_the_pack_names_touched_files_stays_small_and_leaves_the_prefix_alone(start, server):
    run = start(attended=False, **model())
    await run.ask("the task " * 5000, *(Say(Call("write", filePath=f"file{n}.py", content="x")) for n in range(12)))
    packs = [text for text in server.requests[-1].user_texts if "context-pack" in text]
    assert ("file9.py" in packs[-1], "the task" in packs[-1]) == (True, True)
    assert max(map(text_tokens, packs)) <= 2048
    for earlier, later in zip(server.requests, server.requests[1:], strict=False):
        assert later.turns[: len(earlier.turns)] == earlier.turns


async def test_a_request_event_holds_hashes_and_no_content(start, monkeypatch):
    monkeypatch.setenv("AXTUI_API_KEY", "a-key-of-some-length")
    run = start(attended=False, super_long=True, **model())
    await run.ask("a private prompt")
    [event] = request_events(run.session.database, run.session.id).all()
    assert event["type"] == "llm.request"
    assert event["capabilityResolution"] == {
        "boundary": "policy-selection",
        "protocol": "chat",
        "contextWindow": 64_000,
        "contextPack": True,
        "superLong": True,
        "consecutiveToolFailures": 0,
        "reasoning": {"effort": None, "reason": "not_needed"},
    }
    assert len(event["hashes"]["system"]) == 16
    assert not any(words in str(event) for words in ("private", "a-key", "coding agent"))


def test_super_long_deadline_and_pacing():
    plain = ModelInfo("chat")
    assert (capability.unattended_seconds(False, plain), capability.unattended_seconds(True, plain)) == (7200, 259_200)
    with pytest.raises(Invalid):
        capability.unattended_seconds(True, ModelInfo("chat", restrictions=("super_long",)))
    assert capability.pacing_delay(7199, 1, remote=True) == 0
    assert capability.pacing_delay(7200, 1, remote=True) == 9
    assert capability.pacing_delay(7200, 11, remote=True) == 0
    assert capability.pacing_delay(7200, 1, remote=False) == 0


async def test_tail_reminders_move_only_the_reminders(start, server):
    run = start(permission_mode="plan", experimental={"tail_reminders": True})
    await run.ask("work", WORKS)
    assert [role for role, _ in server.requests[1].turns] == ["user", "assistant", "tool", "user"]
    assert "Plan mode" in server.requests[1].turns[-1][1]
    assert len(run.messages[0].parts) == 1
    assert server.requests[0].system == server.requests[1].system


async def test_tool_profiles(start, server):
    for profile in "core", "coding", "full":
        await start(tool_profile=profile).ask()
    core, coding, full = (set(request.tools) for request in server.requests)
    assert core == {"read", "glob", "grep", "edit", "write", "bash"}
    assert core < coding <= full


async def test_model_and_effort_change_mid_session_and_outlive_it(start, server):
    run = start(**model())
    await run.ask("one")
    await run.session.submit("/effort low")
    await run.ask("two")
    await run.ask("/model other")
    await run.ask("three")
    assert [request.model for request in server.requests] == ["m", "m", "other"]
    assert efforts(server)[:2] == [None, "low"]
    runtime = run.session.runtime
    await runtime.close_session(run.session)
    runtime.flags = {}
    runtime.reload_settings()
    resumed = runtime.session(run.session.id).settings
    assert (resumed.model, resumed.base_url, resumed.effort) == ("other", server.url, "low")


async def test_a_model_that_cannot_be_used_leaves_the_old_one(start):
    run = start()
    await run.ask("/model anthropic/some-model")
    assert "ANTHROPIC_API_KEY" in run.messages[-1].text
    assert run.session.settings.model == "m"


async def test_tokens_and_cost_add_up(start):
    run = start(**model(prices={"input": 2, "output": 10}))
    await run.ask("work", WORKS)
    await run.session.model.described()
    used = [message.usage for message in run.messages if message.usage]
    spend = run.session.model.spend
    assert (spend.requests, spend.context) == (2, used[-1].context)
    assert spend.cost == pytest.approx(sum(usage.input * 2 + usage.output * 10 for usage in used) / 1e6)
