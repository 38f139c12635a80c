"""The installed program as a listener, and `axtui steer` and curl as its clients."""

import asyncio
import json
import shutil
import subprocess

import pytest

from axtui import sdk
from axtui.paths import data_dir
from axtui.server.listeners import find_listeners
from tests.support.api import listening
from tests.support.model_server import Hold, Say
from tests.support.terminal import AXTUI


def steer(folder, *arguments):
    done = subprocess.run([AXTUI, "steer", *arguments], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.fixture
def serve(server, project):
    started = []

    def serve():
        command = [AXTUI, "serve", "--base-url", server.url, "--model", "m"]
        started.append(subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True))
        return started[-1], started[-1].stdout.readline().strip()

    yield serve
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_corrections_by_curl_and_by_axtui_steer_appear_on_screen(terminal, server, project):
    def curl(path, **body):
        options = ["-sSf", "-H", f"Authorization: Bearer {listener.token}", *(["-d", json.dumps(body)] if body else [])]
        return json.loads(subprocess.check_output(["curl", *options, listener.url + path]))

    server.script(Say("first words", Hold()), Say("second words", Hold()), Say("third words"))
    screen = terminal("--listen").shows("Listening on")
    (listener,) = find_listeners(data_dir(), project)
    (session,) = [each["id"] for each in curl("/session") if each["onScreen"]]
    generation = curl(f"/session/{session}/prompt", text="work")["generation"]
    screen.shows("first words")
    curl(f"/session/{session}/steering", expectedGeneration=generation, clientID="c1", text="sent with curl")
    screen.shows("sent with curl", "second words")
    (project / "below").mkdir()
    assert steer(project / "below", "from another terminal") == (0, "Correction accepted: work\n")
    screen.shows("from another terminal", "third words")
    assert server.requests[-1].user_texts == ["work", "sent with curl", "from another terminal"]


async def test_under_serve_steer_takes_the_one_busy_session(serve, server, project):
    process, url = serve()
    server.script(Say(Hold()), Say(Hold()), Say(Hold()))
    async with sdk.connect(url) as client:
        first, second = await client.session.create(), await client.session.create()
        for number, session in enumerate((first, second), 1):
            await client.session.prompt(session.id, session.id)
            await server.request(number)
        code, said = steer(project, "which?")
        assert (code, first.id in said, second.id in said) == (1, True, True)
        await client.session.abort(first.id)
        assert steer(project, "this one")[0] == 0
        assert (await server.request(3)).user_texts == [second.id, "this one"]
    process.terminate()
    assert (process.wait(30), list((data_dir() / "listeners").iterdir())) == (0, [])


async def test_a_killed_listener_is_not_found_and_the_next_one_clears_its_files(serve, project, start):
    process, url = serve()
    process.kill()
    process.wait()
    with pytest.raises(sdk.NotFound, match="No axtui is listening"):
        find_listeners(data_dir(), project)
    with pytest.raises(sdk.Invalid, match="No token is on file"):
        async with sdk.connect(url):
            pass
    async with listening(start()) as http:
        code, said = await asyncio.to_thread(steer, project, "too early")
        assert (code, "is not working" in said) == (1, True)
        assert {file.stem for file in (data_dir() / "listeners").iterdir()} == {f"{http.base_url.port}"}
