import asyncio
import json
import re

from axtui.features.assembly import open_runtime
from axtui.messages import Message, Text
from tests.support.api import listening
from tests.support.model_server import Call, Hold, Say
from tests.support.sessions import BlockedCommand, Guard


async def post(http, path, status=200, **body):
    response = await http.post(path, json=body or None)
    assert response.status_code == status, response.text
    return response.json()


async def get(http, path, status=200, **query):
    response = await http.get(path, params=query)
    assert response.status_code == status, response.text
    return response.json()


async def test_a_prompt_returns_at_once_and_a_correction_cuts_its_answer(http, server):
    session = (await post(http, "/session"))["id"]
    path = f"/session/{session}"
    assert session in [each["id"] for each in await get(http, "/session")]
    assert await get(http, f"{path}/steering") == {"generation": None, "receipts": []}
    server.script(Say("so far", Hold()), Say("corrected"))
    generation = (await post(http, f"{path}/prompt", text="!not a shell line"))["generation"]
    await server.request(1)
    assert (await get(http, f"{path}/steering"))["generation"] == generation

    correction = {"expectedGeneration": generation, "clientID": "c1", "text": "use tabs"}
    receipt = {"sessionID": session, "generation": generation, "clientID": "c1", "messageID": None, "reason": None}
    assert await post(http, f"{path}/steering", **correction) == receipt | {"status": "accepted"}
    assert (await get(http, f"{path}/wait"))["outcome"] == "finished"
    assert server.requests[-1].user_texts == ["!not a shell line", "use tabs"]

    stored = next(each for each in await get(http, f"{path}/message") if each.get("origin") == "correction")
    applied = receipt | {"status": "applied", "messageID": stored["id"]}
    assert await post(http, f"{path}/steering", **correction) == applied
    assert (await get(http, f"{path}/steering"))["receipts"] == [applied]
    await post(http, f"{path}/steering", 409, **correction | {"text": "other"})
    late = await post(http, f"{path}/steering", **correction | {"clientID": "c2"})
    assert (late["status"], late["reason"]) == ("rejected", "generation_not_active")


async def test_the_33rd_correction_is_a_conflict_and_an_abort_returns_the_others(http, run, server, project):
    path, blocked = f"/session/{run.session.id}", BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)))
    generation = (await post(http, f"{path}/prompt", text="work"))["generation"]
    await blocked.started()
    for number in range(33):
        status = 200 if number < 32 else 409
        await post(
            http, f"{path}/steering", status, expectedGeneration=generation, clientID=f"c{number}", text=f"{number}"
        )
    assert [await post(http, f"{path}/abort") for _ in range(2)] == [True, False]
    assert run.line == [(f"{number}", "paused") for number in range(32)]


async def test_steering_a_row(http, run, project):
    async def add(text="later", **more):
        return await post(http, "/task-queue", sessionID=run.session.id, text=text, **more)

    (project / "a.txt").write_text("a")
    await run.start_answer()
    row = await add()
    assert row | {"id": ""} == {
        "id": "",
        "sessionID": run.session.id,
        "kind": "followup",
        "status": "queued",
        "position": 0,
        "payload": {"text": "later"},
    }
    steered, generation = await post(http, f"/task-queue/{row['id']}/steer"), run.session.steering.generation
    assert (steered["item"]["status"], steered["receipt"]["status"], steered["reason"]) == (
        "cancelled",
        "accepted",
        None,
    )
    assert steered["item"]["payload"]["steeredInto"] == generation
    assert steered["item"]["payload"]["steeredAt"] > 0

    unfit = [row, await add(attachments=["a.txt"]), await add("ls", kind="shell"), await add("x" * 16_001)]
    for each in unfit:
        await post(http, f"/task-queue/{each['id']}/steer", 400)

    racing = (await add())["id"]
    guard = run.session.feature(Guard)
    request = await guard.holding(post(http, f"/task-queue/{racing}/steer", 409))
    await post(http, f"/task-queue/{racing}/pause")
    guard.open.set()
    await request

    await run.session.interrupt()
    before = next(each for each in await get(http, "/task-queue", sessionID=run.session.id) if each["id"] == racing)
    missed = await post(http, f"/task-queue/{racing}/steer")
    assert missed == {"item": before, "receipt": None, "reason": "generation_not_active"}


async def test_the_other_row_actions(http, run):
    await run.start_answer()
    a, b, c = [
        (await post(http, "/task-queue", sessionID=run.session.id, text=text))["id"] for text in ("a", "b", "!c")
    ]
    await post(http, f"/task-queue/{c}/send-now")
    await post(http, f"/task-queue/{a}/reorder", position=2)
    await post(http, f"/task-queue/{b}/edit", text="!b")
    await post(http, f"/task-queue/{a}/pause")
    await post(http, f"/task-queue/{c}/cancel")
    rows = await get(http, "/task-queue", sessionID=run.session.id)
    assert [(row["id"], row["status"]) for row in rows] == [(b, "queued"), (a, "paused"), (c, "cancelled")]
    assert {row["kind"] for row in rows} == {"followup"}
    await post(http, f"/task-queue/{c}/pause", 409)
    await post(http, f"/task-queue/{c}/retry")
    await post(http, f"/task-queue/{a}/resume")
    assert run.line == [("!b", "queued"), ("a", "queued"), ("!c", "queued")]


async def test_messages_are_paged_and_read_while_another_runtime_holds_the_session(http, start):
    elsewhere = start()
    for number in range(5):
        elsewhere.session.history.append(Message("user", [Text(f"{number}")]))
    path, ids = f"/session/{elsewhere.session.id}", [message.id for message in elsewhere.messages]
    pages = {}, {"limit": 2}, {"limit": 2, "before": ids[3]}, {"since": ids[2]}
    found = [[each["id"] for each in await get(http, f"{path}/message", **query)] for query in pages]
    assert found == [ids, ids[3:], ids[1:3], ids[2:]]
    assert "open in another axtui" in (await post(http, f"{path}/prompt", 409, text="hi"))["error"]


async def test_each_directory_is_a_project_with_its_own_trust(start, server, tmp_path):
    run, commands = start(permission_mode="ask"), {}
    for name in "trusted", "unknown":
        (tmp_path / name / ".ax-code").mkdir(parents=True)
        (tmp_path / name / ".ax-code/axtui.json").write_text('{"permissions": {"allow": ["bash"]}}')
    other = open_runtime(tmp_path / "trusted")
    other.set_trusted(True)
    await other.aclose()
    async with listening(run) as http:
        for name in "trusted", "unknown":
            there = f"directory={tmp_path / name}"
            path = f"/session/{(await post(http, f'/session?{there}'))['id']}"
            await get(http, path, 404)
            server.script(Say(Call("bash", command="touch made")))
            await post(http, f"{path}/prompt?{there}", text="work")
            commands[name] = (await get(http, f"{path}/wait", directory=str(tmp_path / name)))["approvals"]
        for wrong in "relative", str(tmp_path / "absent"), "/\0":
            await get(http, "/session", 400, directory=wrong)
    assert (commands["trusted"], [each["subject"] for each in commands["unknown"]]) == ([], ["touch made"])
    assert [path.parent.name for path in tmp_path.glob("*/made")] == ["trusted"]


async def test_bad_requests_name_their_cause_and_change_nothing(http, run):
    path = f"/session/{run.session.id}"
    for body, cause in [
        (b"{", "Invalid JSON"),
        (b"[]", "object"),
        (b"{}", "text: Field required"),
        (b'{"text": 5}', "text: Input should be a valid string"),
        (b'{"text": "a", "txet": 1}', "txet"),
        (b'{"text": " "}', "no text"),
        (b'{"text": "a", "attachments": ["absent.txt"]}', "absent.txt"),
    ]:
        response = await http.post(f"{path}/prompt", content=body)
        assert (response.status_code, cause in response.json()["error"]) == (400, True), response.text
    await get(http, f"{path}/message", 400, limit=0)
    await get(http, f"{path}/message", 404, before="msg_none")
    await get(http, "/session/ses_none/steering", 404)
    await get(http, "/event", 404, sessionID="ses_none")
    await post(http, "/task-queue/tsk_none/cancel", 404)
    assert "/openapi.json" in (await get(http, "/nowhere", 404))["error"]
    assert (run.messages, run.line) == ([], [])

    saved_on_windows = '{"text": "héllo"}\r\n'.encode("utf-8-sig")
    assert (await http.post(f"{path}/prompt", content=saved_on_windows)).status_code == 200
    assert run.said == ["héllo"]


async def test_concurrent_prompts_each_run_once(http, run):
    await asyncio.gather(*(post(http, f"/session/{run.session.id}/prompt", text=f"{number}") for number in range(10)))
    await get(http, f"/session/{run.session.id}/wait")
    assert sorted(run.said) == [f"{number}" for number in range(10)]


async def test_the_openapi_document_has_the_wire_names(http):
    document = await get(http, "/openapi.json")
    schemas, steer = document["components"]["schemas"], document["paths"]["/session/{sessionID}/steering"]["post"]
    body = steer["requestBody"]["content"]["application/json"]["schema"]
    assert body["required"] == ["expectedGeneration", "clientID", "text"]
    assert list(schemas["Receipt"]["properties"]) == [
        "sessionID",
        "generation",
        "clientID",
        "status",
        "messageID",
        "reason",
    ]
    assert set(re.findall(r'"\$ref": "#/components/schemas/(\w+)"', json.dumps(document))) == set(schemas)
    assert {"/event", "/task-queue/{taskID}/send-now"} < set(document["paths"])
