"""Parallel reads, edits, undo, verification and compaction."""

from functools import partial

from benchmarks import samples
from benchmarks.long_session import store_session
from benchmarks.model import Wait
from benchmarks.screen import END
from benchmarks.stage import sized, timed
from tests.support.model_server import Call, Raw, Say
from tests.support.terminal import ENTER

SLOW_SECONDS = 0.5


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


BENCHMARKS = [slow_reads, changes, compaction]
