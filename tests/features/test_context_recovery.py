import json

import pytest

from axtui.messages import Message, Text
from axtui.runtime.fork import fork
from tests.support.model_server import Call, Say, Think

ON = {"experimental": {"context_recovery": True}}


async def recover(run, **arguments):
    await run.ask("look", Say(Call("context_recover", **arguments)))
    result = run.results[-1]
    return json.loads(result.output) if result.status == "ok" else result.output


async def test_it_is_off_by_default(start, server):
    run = start()
    await run.ask()
    await run.ask("/compact")
    await run.ask()
    assert b"context_recover" not in server.requests[-1].raw


async def test_a_summary_points_at_sources_that_the_tool_returns(start, server):
    run = start(**ON)
    await run.ask("the port is 4711")
    original = run.messages[0]
    await run.ask("/compact", Say("notes"))
    ids = {"messageID": original.id, "partID": original.parts[0].id}
    for arguments in {"query": "PORT is"}, {"messageID": ids["messageID"]}, {"partID": ids["partID"]}:
        [match] = (await recover(run, **arguments))["matches"]
        assert match == ids | {"role": "user", "excerpt": "the port is 4711", "truncated": False}
    assert f"messageID {original.id}, partID {original.parts[0].id}" in server.requests[-1].user_texts[0]
    assert "Give a query" in await recover(run)


async def test_it_leaves_out_other_sessions_reverted_text_reasoning_and_synthetic_text(start):
    other = start(**ON)
    await other.ask("needle elsewhere")
    run = start(permission_mode="plan", **ON)
    await run.ask("needle reverted")
    reverted = run.messages[0].id
    run.session.history.revert_from(reverted)
    await run.ask("think", Say(Think("needle in reasoning"), "done"))
    run.session.history.note("needle in a note")
    for query in "needle", "Plan mode":
        found = await recover(run, query=query)
        assert (found["matches"], "proves nothing" in found["note"]) == ([], True)
    for message_id in reverted, other.messages[0].id:
        assert "no message" in await recover(run, messageID=message_id)


async def test_pages_scan_100_parts_and_16000_characters_of_each(start):
    run = start(**ON)
    texts = ["x" * 15_000 + "near" + "x" * 2000 + "far", *(f"filler {number}" for number in range(150))]
    run.session.history.append(Message("user", [Text(text) for text in texts]))
    first = await recover(run, query="near")
    assert (first["matches"], first["scannedParts"]) == ([], 100)
    second = await recover(run, query="near", before=first["before"])
    [match] = second["matches"]
    assert (second["scannedParts"], second["before"], match["truncated"]) == (52, None, True)
    assert len(match["excerpt"]) <= 1200
    assert (await recover(run, query="far", before=first["before"]))["matches"] == []
    assert len((await recover(run, query="filler", limit=3))["matches"]) == 3


@pytest.mark.parametrize(
    "line",
    [
        "export API_KEY=hunter2",
        '{"password": "hunter2 too"}',
        "db_secret: 'hunter2'",
        "Authorization: Bearer hunter2",
        "postgres://me:hunter2@db/x",
    ],
)
async def test_credentials_are_redacted(start, line):
    run = start(**ON)
    await run.ask(f"config\n{line}\nend")
    [match] = (await recover(run, query="config"))["matches"]
    assert ("hunter2" in match["excerpt"], match["excerpt"].endswith("end")) == (False, True)


async def test_a_fork_uses_its_own_copy_with_new_ids(start, server):
    run = start(**ON)
    await run.ask("the port is 4711")
    await run.ask("/compact")
    copy = start(resume=fork(run.session.database, run.session.id), **ON)
    [match] = (await recover(copy, query="4711"))["matches"]
    assert match["messageID"] == copy.messages[0].id != run.messages[0].id
    assert match["messageID"] in server.requests[-1].user_texts[0]
