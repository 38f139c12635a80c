"""The cost of a snapshot and of a freshness check beside that of git status: python -m benchmarks.snapshots [FILES]"""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from axtui.config.verify import CheckSettings, VerifySettings
from axtui.store.database import Database
from axtui.tools.jobs import Jobs
from axtui.verify.bench import Bench, Subject
from axtui.verify.ledger import Ledger
from axtui.verify.running import Runner
from axtui.worktree import Worktree


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


async def measure(label, work, runs=15):
    spent, elapsed, on_loop = [], [], []
    for _ in range(runs):
        start, clock, own = cpu_seconds(), time.perf_counter(), time.thread_time()
        await work()
        spent.append(cpu_seconds() - start)
        elapsed.append(time.perf_counter() - clock)
        on_loop.append(time.thread_time() - own)
    cpu, wall, loop = (median(each) * 1000 for each in (spent, elapsed, on_loop))
    print(f"{label:32}{cpu:8.1f} ms of CPU{wall:8.1f} ms elapsed{loop:6.1f} ms on the event loop")
    return cpu, wall


async def freshness_check(tree, data):
    """What the sidebar does, once two checks have passed."""
    checks = {"all": CheckSettings("true"), "some": CheckSettings("true", paths=["area1/**"])}
    subject, jobs = Subject(VerifySettings(checks=checks), base=await tree.snapshot()), Jobs(tree.root, data / "logs")
    bench = Bench(tree, Ledger(Database(data), tree.root, "benchmark"))
    await bench.run(bench.checks(subject), subject, Runner(jobs))
    await jobs.aclose()

    async def check():
        assert (await bench.assess(subject)).verdict.stop_reason == "ACCEPTED"

    return check


async def main(folder, count):
    root, data = folder / "project", folder / "data"
    files = [root / f"area{number % 50}/package{number // 50 % 100}/module{number}.py" for number in range(count)]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"value = {number}\n" * (number % 200 + 1))
    time.sleep(2.5)  # git, too, rereads files that are as young as its index

    async def git(*arguments):
        options = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *options, *arguments], cwd=root, check=True, capture_output=True)

    for arguments in ["init"], ["add", "-A"], ["commit", "-m", "Start"], ["gc"]:
        await git(*arguments)
    tree = Worktree(root, data)

    async def in_a_new_client():
        await (other := Worktree(root, data)).snapshot()
        other.close()

    async def after_edits():
        for file in files[:10]:
            file.write_bytes(os.urandom(20))
        await tree.snapshot()

    status = await measure("git status", lambda: git("status", "--porcelain"))
    await measure("the project's first snapshot", tree.snapshot, runs=1)
    await measure("nothing changed", tree.snapshot)
    fresh = await measure("a freshness check", await freshness_check(tree, data))
    await measure("first in a new client", in_a_new_client)
    await measure("up to ten files edited", after_edits)
    print(f"A freshness check over git status: {fresh[0] / status[0]:.2f} in CPU, {fresh[1] / status[1]:.2f} elapsed")
    tree.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 50_000))
