import asyncio
import json

import pytest

from axtui.features.toolkit import recipes
from axtui.runtime.features import Feature
from tests.support.model_server import Call, Say

EXAMPLE = """{
  "steps": [
    { "id": "files", "tool": "glob", "parameters": { "pattern": "src/**/*.ts" } },
    {
      "id": "source",
      "tool": "read",
      "parameters": { "filePath": { "$ref": { "step": "files", "path": ["paths", 0] } } }
    }
  ],
  "select": [{ "step": "source", "path": ["text"] }]
}"""


def step(name, tool, **parameters):
    return {"id": name, "tool": tool, "parameters": parameters}


def ref(name, *path):
    return {"$ref": {"step": name, "path": path}}


def pick(name, *path, **narrowing):
    return {"step": name, "path": path, **narrowing}


def recipe(steps, *select):
    return Call("read_recipe", steps=steps, select=select or [pick(steps[-1]["id"])])


def reads(*names):
    return [step(f"s{number}", "read", filePath=name) for number, name in enumerate(names)]


def report(result):
    return json.loads(result.output.partition("\n")[0])


@pytest.fixture
def begin(start, project):
    (project / "src/deep").mkdir(parents=True)
    (project / "src/deep/a.ts").write_text("export const a = 1\n")
    (project / "src/z.ts").write_text("export const z = '.*'\n")
    return lambda *features, **settings: start(*features, experimental={"read_only_recipes": True}, **settings)


async def outcome(run, call):
    await run.ask("work", Say(call))
    return run.results[-1]


async def test_it_is_off_by_default(start, server):
    result = await outcome(start(), Call("read_recipe", raw=EXAMPLE))
    assert "read_recipe" not in server.requests[0].tools
    assert (result.status, result.children) == ("error", [])


async def test_the_model_gets_the_selection_and_the_history_keeps_the_steps(begin, server):
    run = begin()
    await outcome(run, Call("read_recipe", raw=EXAMPLE))
    assert json.loads(server.requests[1].turns[-1][1]) == {
        "status": "completed",
        "truncated": False,
        "steps": [{"id": name, "status": "ok", "truncated": False} for name in ("files", "source")],
        "selections": [{"step": "source", "path": ["text"], "value": "export const a = 1", "truncated": False}],
    }
    assert b"z.ts" not in server.requests[1].raw
    found, source = run.results[0].children
    assert found.result.output == "src/deep/a.ts\nsrc/z.ts"
    assert json.loads(source.call.arguments) == {"filePath": "src/deep/a.ts"}


async def test_arrays_take_a_literal_filter_and_a_limit(begin):
    steps = [
        step("g", "grep", pattern="export"),
        step("r", "read", filePath=ref("g", "matches", "1", "path"), offset=ref("g", "matches", 1, "line")),
    ]
    select = [pick("g", "matches", contains=".*"), pick("g", "matches", limit=1), pick("r", "kind")]
    told = report(await outcome(begin(), recipe(steps, *select)))
    assert [(each["value"], each["truncated"]) for each in told["selections"]] == [
        ([{"path": "src/z.ts", "line": 1, "text": "export const z = '.*'"}], False),
        ([{"path": "src/deep/a.ts", "line": 1, "text": "export const a = 1"}], True),
        ("text", False),
    ]
    assert told["truncated"]


async def test_a_bad_recipe_runs_no_step(begin):
    good, run = step("a", "glob", pattern="*"), begin()
    others = ("bash", "write", "edit", "read_recipe", "batch", "mcp__x__y")
    complaints = [
        *((recipe([good, step("b", tool)]), f"Invalid enum value '{tool}'") for tool in others),
        (recipe(reads(*"123456789")), "<= 8"),
        (recipe([good, good]), "Two steps"),
        (recipe([good, step("b", "read", filePath=ref("b", "text"))]), "not an earlier step"),
        (recipe([good, step("b", "read", filePath={"$eval": "1 + 1"})]), "neither a value nor"),
        (recipe([good], pick("nope")), "not a step"),
        (recipe([good, step("b", "grep", pattern="x" * 32 * 1024)]), "32 KB"),
    ]
    await run.ask("work", Say(*(call for call, _ in complaints)))
    for result, (_, complaint) in zip(run.results, complaints, strict=True):
        assert (result.status, result.children) == ("error", [])
        assert complaint in result.output


async def test_a_path_reaches_only_what_the_result_holds(begin):
    paths = [("__class__",), ("paths", "length"), ("paths", -1), ("paths", 2), ("paths", 0, 0), ("keys",)]
    first, run = step("a", "glob", pattern="*.ts"), begin()
    calls = [recipe([first, step("b", "read", filePath=ref("a", *path))]) for path in paths]
    await run.ask("work", Say(*calls, recipe([first], pick("a", "truncated", limit=1))))
    assert len(run.results) == 7
    for result in run.results:
        assert (report(result)["status"], len(result.children)) == ("failed", 1)
        assert "src/z.ts" in result.output


async def test_each_step_is_judged_and_a_refusal_ends_the_recipe(begin, server, project):
    run = begin(permission_mode="ask")
    (project / ".env").write_text("PASSWORD=hunter2")
    server.script(Say(recipe(reads("src/z.ts", ".env", "src/z.ts"))))
    await run.session.submit("work")
    run.session.approvals.answer((await run.approval()).id, "refuse")
    await run.idle()
    assert [each["status"] for each in report(run.results[0])["steps"]] == ["ok", "refused"]
    assert b"hunter2" not in server.requests[1].raw


async def test_sizes_are_bounded_and_reported(begin, project):
    run = begin()
    (project / "big").write_text(("é" * 20 + "x" * 59 + "\n") * 450)
    (project / "long").write_text("line\n" * 3000)
    both = recipe(reads("big", "big"), pick("s0", "text"), pick("s1"), pick("s1", "kind"))
    referred = recipe([*reads("big"), step("g", "grep", pattern=ref("s0", "text"))])
    await run.ask("work", Say(recipe(reads(*["big"] * 8)), both, recipe(reads("long"), pick("s0", "text")), referred))
    too_much, cut, partial, too_long = run.results
    assert (report(too_much)["status"], len(too_much.children)) == ("over_limit", 5)
    assert (report(too_long)["status"], len(too_long.children)) == ("over_limit", 1)
    assert [each["truncated"] for each in report(cut)["selections"]] == [True, True, False]
    assert max(len(result.output.encode()) for result in run.results) < recipes.OUTPUT_BYTES + 1000
    assert all(report(result)["truncated"] for result in (too_much, cut, partial))


class DeepInstructions(Feature):
    async def after_call(self, call, result):
        if call.name == "read" and "deep" in call.arguments:
            result.output += "\nTabs, never spaces."
            result.data["instructions"] = ["src/deep/AGENTS.md"]


async def test_new_instructions_pause_it_and_reach_the_model(begin, server):
    result = await outcome(begin(DeepInstructions), recipe(reads("src/z.ts", "src/deep/a.ts", "src/z.ts")))
    assert (result.status, report(result)["status"], len(result.children)) == ("ok", "paused", 2)
    told = server.requests[1].turns[-1][1]
    assert "export const a = 1" in told
    assert "Tabs, never spaces." in told


async def test_each_step_passes_the_hooks_and_their_note_is_not_lost(begin):
    call = recipe(reads("src/z.ts", "src/deep/a.ts"))
    objection = [{"command": "echo generated code; exit 2", "tools": ["read"]}]
    for event, status in ("before_tool", "failed"), ("after_tool", "paused"):
        result = await outcome(begin(hooks={event: objection}), call)
        assert (report(result)["status"], len(result.children)) == (status, 1)
        assert "generated code" in result.output


async def test_an_image_pauses_it_and_is_kept(begin, project):
    (project / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(20))
    result = await outcome(begin(), recipe(reads("a.png", "src/z.ts")))
    assert (report(result)["status"], len(result.children), len(result.images)) == ("paused", 1, 1)


class SlowToSettle(Feature):
    """Holds each grep, and once it is cancelled holds it again until `settle` is set."""

    def __init__(self, session):
        super().__init__(session)
        self.holding, self.cancelled, self.settle = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def before_call(self, call, tool):
        if call.name == "grep":
            self.holding.set()
            try:
                await asyncio.Event().wait()
            finally:
                self.cancelled.set()
                await self.settle.wait()


@pytest.mark.parametrize("how", ["interrupt", "hurry", "deadline"])
async def test_cancelling_waits_for_the_running_step_and_keeps_the_output(begin, server, monkeypatch, how):
    run, timers = begin(SlowToSettle), []
    slow, loop = run.session.feature(SlowToSettle), asyncio.get_running_loop()
    call_later = loop.call_later
    monkeypatch.setattr(loop, "call_later", lambda *given, **more: timers.append(given) or call_later(*given, **more))
    server.script(Say(recipe([*reads("src/z.ts"), step("g", "grep", pattern="x"), step("l", "glob", pattern="*")])))
    await run.session.submit("work")
    await slow.holding.wait()
    if how == "interrupt":
        run.session.turns.stop()
    elif how == "hurry":
        await run.steer("other way")
        run.session.hurry()
    else:
        (ring,) = [timer[1] for timer in timers if timer[0] == 60]
        ring()
    await slow.cancelled.wait()
    assert (run.session.busy, run.results) == (True, [])
    slow.settle.set()
    await run.idle()
    (result,) = run.results
    assert report(result)["status"] == ("timed_out" if how == "deadline" else "interrupted")
    assert [child.result.status for child in result.children] == ["ok", "not_run"]
    assert "export const z" in result.output
