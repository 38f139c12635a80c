import asyncio
import os

import pytest

from tests.support.model_server import ModelServer


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has its own home folder, and none of the developer's keys or proxies."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("XDG_", "AXTUI_", "GIT_", "TMUX")) or name.upper().endswith(("_API_KEY", "_PROXY")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("HOME", str(home))
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    return home


@pytest.fixture
def project(tmp_path):
    """An empty project folder."""
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def start(project, server):
    """Opens a runtime on the project and returns a driver of one session. Keywords are settings."""
    from axtui.features.assembly import open_runtime
    from tests.support.sessions import Driver

    runtimes = []

    def start(*features, resume=None, attended=True, **settings):
        quick = {"*": {"retry_delay": 0, "retries": 1}}
        flags = {"base_url": server.url, "model": "m", "permission_mode": "full", "models": quick} | settings
        runtime = open_runtime(project, flags, attended=attended)
        runtime.features += features
        runtimes.append(runtime)
        return Driver(runtime.session(resume) if resume else runtime.new_session(), server)

    yield start
    for runtime in runtimes:
        await runtime.aclose()


@pytest.fixture
async def client(start):
    """Opens the client on a driver's session. Each runs in a task of its own, as Textual's context requires."""
    from tests.support.client import Client

    done, tasks = asyncio.Event(), []

    async def open_client(run, size=(120, 36), **options):
        app, running = Client(run, **options), asyncio.Event()

        async def keep_running():
            async with app.run_test(size=size) as app.pilot:
                running.set()
                await done.wait()

        tasks.append(asyncio.create_task(keep_running()))
        await asyncio.wait([tasks[-1], asyncio.create_task(running.wait())], return_when="FIRST_COMPLETED")
        return app

    yield open_client
    done.set()
    await asyncio.gather(*tasks)


@pytest.fixture
def terminal(project, server):
    """Starts the installed program on a pty. Unless `bare`, it talks to `server` with full permissions."""
    from tests.support.terminal import Terminal

    opened = []

    def launch(*arguments, bare=False, **options):
        usual = [] if bare else ["--base-url", server.url, "--model", "m", "--permission-mode", "full"]
        opened.append(Terminal([*usual, *arguments], project, **options))
        return opened[-1]

    yield launch
    for each in opened:
        each.close()
