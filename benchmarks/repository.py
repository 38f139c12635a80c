"""Completion, search, snapshots and freshness in a large repository, beside ripgrep and git status."""

import shutil
import time
from functools import partial
from statistics import median

from axtui.paths import data_dir
from axtui.worktree import Worktree
from benchmarks import samples
from benchmarks.stage import sized, timed
from tests.support.model_server import Call, Say


def git(stage, *arguments):
    return stage.command(*arguments, program="git")


def completion(stage, names):
    with stage.screen() as screen:
        yield "`@`: the first list, ms", screen.opened().time_to("completes", "@")
        delays = []
        for name in names[len(names) // 3 :: len(names) // 3][:2]:
            screen.time_to_rest("\x15@")
            delays += map(screen.time_to_rest, name[::3][:12])
        yield "`@`: a key, median, ms", median(delays)
        yield "`@`: a key, slowest, ms", max(delays)


def search(stage, client, session, suffix):
    def call(name, **arguments):
        return timed(lambda: stage.turn(client, session, Say(Call(name, **arguments))))

    def ripgrep(*arguments):
        return timed(lambda: stage.command("--hidden", "-g", "!.git", *arguments, ".", program="rg", codes=(0, 1)))

    cases = {
        "`glob`, many files": (partial(call, "glob", pattern=f"*{suffix}"), ["--files", "-g", f"*{suffix}"]),
        "`glob`, none": (partial(call, "glob", pattern="*.absent"), ["--files", "-g", "*.absent"]),
        "`grep`, many lines": (partial(call, "grep", pattern="return"), ["-n", "return"]),
        "`grep`, none": (partial(call, "grep", pattern=r"absent_\w+_name"), ["-n", r"absent_\w+_name"]),
    }
    first = Say(Call("grep", pattern=r"absent_\w+_name"))
    stage.command("grep", "absent_name", program="git", codes=(0, 1))  # brings the files into the system's cache
    yield "`grep`, none: a session's first, ms", timed(partial(stage.turn, client, session, first), 1)
    for label, (own, arguments) in cases.items():
        yield f"{label}: a whole turn, ms", own()
        if shutil.which("rg"):
            yield f"{label}: ripgrep, ms", ripgrep(*arguments)


def snapshots(stage, client, session):
    def snapshot(tree):
        stage.wait(tree.snapshot())

    def in_a_new_client():
        snapshot(other := Worktree(stage.project, data_dir()))
        other.close()

    def after_edits():
        for path in scratch:
            path.write_text(str(time.perf_counter()))
        snapshot(tree)

    yield "`git status`, ms", timed(partial(git, stage, "status", "--porcelain"), 9)
    tree, scratch = Worktree(stage.project, data_dir()), [stage.project / f"benchmark{n}.txt" for n in range(10)]
    yield "Snapshot: the project's first, ms", timed(partial(snapshot, tree), 1)
    yield "Snapshot: nothing changed, ms", timed(partial(snapshot, tree), 9)
    yield "Snapshot: the first in a new client, ms", timed(in_a_new_client)
    try:
        yield "Snapshot: ten files changed, ms", timed(after_edits, 9)
        stage.turn(client, session, Say(Call("write", filePath=scratch[0].name + ".new", content="new")))
        yield "Freshness of the verdict, ms", timed(lambda: stage.wait(client.session.verdict(session)), 9)
    finally:
        tree.close()
        for path in stage.project.glob("benchmark?.txt*"):
            path.unlink()


def measure(stage):
    stage.configure(verify={"checks": {"build": {"command": "true"}}})
    names = git(stage, "ls-files").decode().splitlines()
    yield from completion(stage, names)
    with stage.embedded() as client:
        session = stage.wait(client.session.create()).id
        yield from search(stage, client, session, "." + names[len(names) // 2].rpartition(".")[2])
        yield from snapshots(stage, client, session)


@sized(50_000)
def generated(stage, files):
    """A generated repository, by files"""
    for number in range(files):
        path = stage.project / f"area{number % 50}/package{number // 50 % 100}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(samples.code(40, number % 1000 * 40))
    time.sleep(2.5)  # git, too, rereads files that are as young as its index
    for arguments in ["init"], ["add", "-A"], ["commit", "-m", "Start"], ["gc"]:
        git(stage, *arguments)
    yield from measure(stage)


def real(stage):
    """The repository given by --repository"""
    if stage.repository:
        stage.project = stage.repository
        yield "Files", git(stage, "ls-files").count(b"\n")
        yield from measure(stage)


BENCHMARKS = [generated, real]
