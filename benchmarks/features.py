"""Parallel reads, the further tools, edits, undo, verification, compaction and evaluations."""

import json
import shutil
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import samples
from benchmarks.long_session import store_session
from benchmarks.model import Wait
from benchmarks.screen import END
from benchmarks.stage import sized, timed
from tests.support.model_server import Call, Raw, Say
from tests.support.terminal import ENTER

SLOW_SECONDS = 0.5
EXAMPLE_MANIFEST = Path(__file__).parent.parent / "examples/eval/manifest.json"


def slow_reads(stage):
    """Reads that take 500 ms each (`webfetch`), one step, ms"""
    stage.server.pages["/slow"] = Raw(Wait(SLOW_SECONDS), b"words", headers={"content-type": "text/plain"})
    fetch = Call("webfetch", url=stage.server.url.replace("/v1", "/slow"))
    for name, client in stage.clients():
        session = stage.wait(client.session.create()).id
        for label, calls in {"one": [fetch], "eight": [fetch] * 8}.items():
            yield f"{name}: {label}", timed(partial(stage.turn, client, session, Say(*calls)), 3)
    with stage.screen() as screen:
        for label, calls in {"one": [fetch], "eight": [fetch] * 8}.items():
            stage.server.script(Say(*calls), Say(f"{label}{END}"))
            yield f"Screen: {label}", screen.opened().time_of_line("work", f"{label}{END}")


def one_call(stage):
    """A turn of one call, ms"""
    (stage.project / "module.py").write_text(samples.code(300))
    (skill := stage.project / ".ax-code/skill/review").mkdir(parents=True)
    (skill / "SKILL.md").write_text(samples.markdown(5000))
    read, command = {"tool": "read", "parameters": {"filePath": "module.py"}}, Call("bash", command="true")
    recipe = Call("read_recipe", steps=[{"id": "a", **read}], select=[{"step": "a", "path": ["text"]}])
    cases = {
        "`read`": ({}, Call("read", filePath="module.py")),
        "`bash`": ({}, command),
        "`bash` with a hook": ({"hooks": {"before_tool": [{"command": "true"}]}}, command),
        "`batch` of 25 reads": ({}, Call("batch", calls=[read] * 25)),
        "`read_recipe`": ({"experimental": {"read_only_recipes": True}}, recipe),
        "`task`": ({}, Call("task", description="look", prompt="look", readOnly=True)),
        "`skill`": ({}, Call("skill", name="review")),
    }
    if shutil.which("bwrap"):
        cases["`bash` in the sandbox"] = {"isolation": "workspace-write"}, command
    for label, (settings, call) in cases.items():
        stage.configure(**settings)
        for name, client in stage.clients():
            session = stage.wait(client.session.create()).id
            yield f"{name}: {label}", timed(partial(stage.turn, client, session, Say(call)))
            result = stage.wait(client.session.messages(session))[-2].parts[0]
            assert result.status == "ok", result.output
        with stage.screen() as screen:
            screen.opened()
            yield f"Screen: {label}", median(shown_turn(stage, screen, call, mark) for mark in "ΣΦΨ")


def shown_turn(stage, screen, call, mark):
    stage.server.script(Say(call), *[Say("a report")] * (call.name == "task"), Say(mark))
    delay = screen.time_of_line("work", mark)
    screen.rest()
    return delay


@sized(100)
def changes(stage, files):
    """A turn that edits files, by files, ms"""
    stage.configure(verify={"checks": {"build": {"command": "true"}}})
    names = [f"module{number}.py" for number in range(files)]
    for number, name in enumerate(names):
        (stage.project / name).write_text("value = 1\n" + samples.code(300, number * 50))
    for arguments in ["init"], ["add", "-A"], ["commit", "-m", "Start"]:
        stage.command(*arguments, program="git")
    reads = [Call("read", filePath=name, limit=1) for name in names]
    edits = [Call("edit", filePath=name, oldString="value = 1\n", newString="value = 2\n") for name in names]
    with stage.screen() as screen:
        stage.server.script(Say(*reads), Say(*edits))
        screen.opened().type("work")
        yield "Screen: read, edit, check and review", screen.time_to("for a change", ENTER)
        yield "`axtui verify`", timed(lambda: stage.command("verify", codes=(0, 1)), 3)
        for command in "/evidence", "/diff", "/undo", "/redo":
            screen.type(command)
            yield f"Screen: `{command}`", screen.time_to_rest(ENTER)
            screen.type("\x1b")


@sized(1_000)
def compaction(stage, messages):
    """Compaction without the model's time, by messages, ms"""
    with stage.screen("--resume", store_session(stage, messages, compacted=False)) as screen:
        yield "Screen: `/compact`", screen.opened().time_of_line("/compact", "Compacted")


@sized(10_000)
def evaluation(stage, records):
    """Evaluations, by records, ms"""
    manifest = json.loads(EXAMPLE_MANIFEST.read_text()) | {"model": "m", "repetitions": 1}
    (stage.project / "manifest.json").write_text(json.dumps(manifest))
    pair = [json.loads(line) for line in stage.command("eval", "run", "manifest.json").splitlines()[:2]]
    yield "`axtui eval run`: an attempt of one step", median(record["elapsedMs"] for record in pair)
    plan = pair[0]["plan"] | {"tasks": records // 10, "repetitions": 5}
    with open(stage.project / "runs.ndjson", "w") as runs:
        for number in range(records):
            place = {"taskID": f"task{number // 10}", "repetition": number // 2 % 5 + 1, "plan": plan}
            result = {"verified": True, "oracleExitCode": 0} if number % 3 else {}
            print(json.dumps(pair[number % 2] | place | result | {"elapsedMs": 1000 + number * 37 % 900}), file=runs)
    yield "`axtui eval compare`", timed(lambda: stage.command("eval", "compare", "runs.ndjson", *plan["arms"]), 3)


BENCHMARKS = [slow_reads, one_call, changes, compaction, evaluation]
