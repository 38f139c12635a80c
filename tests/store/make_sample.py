"""Writes the sample of the present format from real sessions. Run it once for each new format:

.venv/bin/pytest tests/store/make_sample.py
"""

import re
from pathlib import Path

from axtui.features.skills.candidates import SkillCandidates
from axtui.features.skills.proposals import Proposal
from axtui.features.verification.feature import Verification
from axtui.store.records import Records
from axtui.store.schema import MIGRATIONS
from axtui.store.sessions import Draft
from axtui.ui.input_history import InputHistory
from axtui.verify.contract import Contract, Criterion
from axtui.verify.ledger import Ledger
from tests.support.model_server import Call, Fail, Hold, Say, Think
from tests.support.skills import CHECKS, FILES, verified
from tests.worktree.repos import commit

PIXEL = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"


async def test_write_the_sample(start, server, project, home):
    commit(project, {**FILES, "pixel.gif": PIXEL})
    run = start(verify={"checks": CHECKS, "auto": False})
    session, runtime, database = run.session, run.session.runtime, run.session.database
    runtime.set_trusted(True)
    runtime.allow_always(["bash(git status *)"])
    InputHistory(session).add("an earlier prompt")
    await SkillCandidates(runtime).propose(Proposal("sum", "Adds", "Totals", "Add them.", await verified(run)))
    await run.ask("/compact")
    await run.ask("/effort high")
    await run.ask("!echo a shell line")
    calls = [
        Call("batch", calls=[{"tool": "read", "parameters": {"filePath": "pixel.gif"}}]),
        Call("write", filePath="a.txt", content="año\n"),
        Call("todo", todos=[{"content": "an item"}]),
        Call("task", description="a subagent", prompt="look"),
    ]
    await run.ask("see @pixel.gif, 你好\u2028", Say(Think("a thought"), "words", *calls))
    await run.ask("/retry")
    server.script(Fail(400, "an error"))
    await session.enqueue("a row that fails")
    await run.idle()

    other = start(verify={"checks": {"types": CHECKS["types"]}, "reviewer": {"enabled": True}})
    other.session.feature(Verification).set_contract(
        Contract("a task", [Criterion("done", checks=["types"])]), consent=True
    )
    await other.ask("under a contract", Say(Call("write", filePath="b.txt", content="b")), Say("Done."), Say("PASS"))
    await other.ask("/undo")
    Records(database, project, "verify.first_version", str).put("a check", "a digest")
    ledger = Ledger(database, project, session.id)
    ledger.grant("a key", "an approval")
    ledger.set_leftovers([(b"left.txt", "a digest")])
    Records(database, session.id, "mcp", list[str]).put("tools", ["mcp__a__b"])

    hold = await run.start_answer("corrected")
    await session.submit("a row that completes")
    await run.steer("a correction")
    hold.release()
    await run.idle()
    server.script(Say("still streaming", Hold()))
    await session.enqueue("a row that runs")
    await run.streamed("still streaming")
    await session.submit("a steered row")
    await session.steering.promote()
    for line in "a follow-up", "/compact", "!true":
        row = await session.submit(line)
    session.queue.pause(row.id)
    session.save_draft(Draft("a draft", ["pixel.gif"]))
    Records(database, session.id, "job.ended", str).put("job_1", "Background command job_1 has ended")

    def readable(blob):
        return "CAST('{}' AS BLOB)".format(bytes.fromhex(blob[1]).decode().replace("'", "''"))

    dump = re.sub(r"X'([0-9A-F]*)'", readable, "\n".join(database._connection.iterdump()))
    dump = dump.replace(str(project), "/sample/project").replace(str(home), "/sample/home")
    dump = re.sub(r'"/(?!sample/|compact")[^"\\ ]*/', '"/sample/bin/', dump)
    dump = re.sub(r'"os":"[^"]*"', '"os":"Linux"', dump)
    with (Path(__file__).with_name("samples") / f"{len(MIGRATIONS)}.sql").open("x", encoding="utf-8") as sample:
        sample.write(f"{dump}\nPRAGMA user_version = {len(MIGRATIONS)};\n")
