"""A throwaway home, project and model server, and axtui's four interfaces on them."""

import asyncio
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

from axtui import sdk
from axtui.paths import config_dir
from benchmarks.model import QuickServer
from benchmarks.screen import Screen
from tests.support.terminal import AXTUI


def sized(large):
    """Marks a benchmark that takes a size, and gives the size of its large input."""

    def mark(benchmark):
        benchmark.large = large
        return benchmark

    return mark


def timed(work, runs=5):
    """The median, in milliseconds."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1000)
    return median(times)


class Stage:
    def __init__(self, folder, cleanup, repository):
        self.folder, self.cleanup, self.repository = folder, cleanup, repository
        self.project = folder / "project"
        self.project.mkdir()
        self.server = cleanup.enter_context(QuickServer())
        self.wait = cleanup.enter_context(asyncio.Runner()).run
        self.configure()

    def configure(self, **settings):
        usual = {"base_url": self.server.url, "model": "m", "permission_mode": "full"}
        config_dir().mkdir(parents=True, exist_ok=True)
        (config_dir() / "axtui.json").write_text(json.dumps(usual | settings))

    @contextmanager
    def screen(self, *arguments, **options):
        screen = Screen(arguments, self.project, **options)
        try:
            yield screen
        finally:
            screen.close()

    def command(self, *arguments, program=AXTUI, codes=(0,)):
        done = subprocess.run([program, *arguments], cwd=self.project, capture_output=True, stdin=subprocess.DEVNULL)
        assert done.returncode in codes, done.stderr.decode()
        return done.stdout

    @contextmanager
    def entered(self, context):
        """An async context manager, from blocking code."""
        value = self.wait(context.__aenter__())
        try:
            yield value
        finally:
            self.wait(context.__aexit__(None, None, None))

    @contextmanager
    def listener(self):
        """The URL of a running `axtui serve`."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([AXTUI, "serve"], cwd=self.project, **options) as process:
            try:
                yield process.stdout.readline().strip()
            finally:
                process.terminate()

    def embedded(self):
        return self.entered(sdk.embed(self.project))

    def clients(self):
        """A client of `axtui serve`, then one with its runtime in this process."""
        with self.listener() as url, self.entered(sdk.connect(url)) as client:
            yield "HTTP", client
        with self.embedded() as client:
            yield "SDK", client

    def time_to_request(self, act):
        """Milliseconds from the start of `act` until the next request has arrived whole."""
        count, began = len(self.server.requests), time.perf_counter()
        act()
        return (self.wait(self.server.request(count + 1, 300)).arrived - began) * 1000

    def turn(self, client, session, *steps):
        self.server.script(*steps)
        self.wait(client.session.prompt(session, "work"))
        assert self.wait(client.session.wait(session)).outcome == "finished"


@contextmanager
def staged(repository):
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory())).resolve()
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "AXTUI_", "TMUX"))}
        cleanup.enter_context(mock.patch.dict(os.environ, kept | {"HOME": str(folder)}, clear=True))
        (folder / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n[gc]\nauto = 0\n")
        yield Stage(folder, cleanup, repository)
