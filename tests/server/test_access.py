import signal
import socket

import pytest

from axtui.errors import AxtuiError
from axtui.paths import data_dir
from axtui.server.operation import MAX_BODY_BYTES
from axtui.server.serving import serving
from tests.support.api import listening
from tests.support.model_server import Call, Say


async def test_every_request_needs_the_token_and_our_own_host_and_origin(http):
    port = http.base_url.port
    for headers, status in [
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer"}, 401),
        ({"authorization": "Bearer wröng".encode()}, 401),
        ({"host": "example.test"}, 403),
        ({"host": f"localhost.example.test:{port}"}, 403),
        ({"origin": "http://example.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ]:
        for path in "/session", "/event", "/openapi.json":
            assert (await http.get(path, headers=headers)).status_code == status, (path, headers)
    own = {"host": f"localhost:{port}", "origin": f"http://localhost:{port}"}
    assert (await http.get("/session", headers=own)).status_code == 200


async def test_an_oversized_body_is_refused_with_or_without_its_length(http, run):
    for headers in {}, {"transfer-encoding": "chunked"}:
        request = http.build_request("POST", f"/session/{run.session.id}/prompt", json={"text": "x" * MAX_BODY_BYTES})
        if headers:
            del request.headers["content-length"]
            request.headers.update(headers)
        assert (await http.send(request)).status_code == 413
    assert run.messages == []


async def test_tokens_reach_neither_commands_nor_the_store(start, server, monkeypatch):
    chosen = "a-token-that-the-user-chose"
    monkeypatch.setenv("AXTUI_TOKEN", chosen)
    run = start()
    async with listening(run) as http:
        assert (await http.get("/session", headers={"authorization": f"Bearer {chosen}"})).status_code == 200
        files = list((data_dir() / "listeners").iterdir())
        assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]
        generated = (data_dir() / f"listeners/{http.base_url.port}.token").read_text()
        await run.ask(f"{chosen} {generated}", Say(Call("bash", command='echo "[${AXTUI_TOKEN-unset}]"')))
    assert "[unset]" in run.results[0].output
    assert run.said == ["[redacted key] [redacted key]"]
    assert not any(file.exists() for file in files)


async def test_it_is_a_silent_guest_that_frees_its_port(run, capfd, caplog):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    async with listening(run) as http:
        port = http.base_url.port
        with socket.create_connection(("127.0.0.1", port)) as confused:
            confused.sendall(b"not http\r\n\r\n")
            await http.get("/session")
        assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == handlers
        with pytest.raises(AxtuiError, match=f"port {port}: Address already in use"):
            async with serving(run.session.runtime, port):
                pass
    assert (capfd.readouterr(), caplog.records) == (("", ""), [])
    socket.create_server(("127.0.0.1", port)).close()
