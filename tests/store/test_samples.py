"""Every version opens the sample of every format, whole. A sample never changes once it is released."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

import msgspec
import pytest

import axtui
from axtui.features.skills.candidates import Candidate
from axtui.features.toolkit.subagents import Subagent
from axtui.features.toolkit.todo import _Version
from axtui.features.undo.records import Undone, Work
from axtui.features.verification.desk import Reference, State
from axtui.messages import Origin, Part
from axtui.paths import data_dir
from axtui.runtime.model import Spend
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.queue_rows import QueueRows, Status
from axtui.store.records import Records
from axtui.store.schema import MIGRATIONS
from axtui.verify.evidence import Envelope, Grant, Review
from tests.support.terminal import ENTER

FORMATS = range(1, len(MIGRATIONS) + 1)
SHAPES = {
    **dict.fromkeys(["allow", "input", "job.ended", "undo.reminder", "verify.first_version", "verify.output"], str),
    **dict.fromkeys(["event", "model"], dict[str, Any]),
    "mcp": list[str],
    "skill.candidate": Candidate,
    "spend": Spend,
    "subagent": Subagent,
    "todo": _Version,
    "trust": bool,
    "undo.undone": Undone,
    "undo.work": Work,
    "verify.grant": Grant,
    "verify.leftovers": list[tuple[bytes, str]],
    "verify.result": Reference,
    "verify.reviews": list[Review],
    "verify.runs": list[Envelope],
    "verify.state": State,
}


def install(version, project, *changes):
    """Returns the id of the session that was running."""
    script = (Path(__file__).with_name("samples") / f"{version}.sql").read_text("utf-8")
    data_dir().mkdir(parents=True)
    with closing(sqlite3.connect(data_dir() / "axtui.db", isolation_level=None)) as store:
        store.executescript(";".join([script.replace("/sample/project", str(project)), *changes]))
        return store.execute("SELECT session_id FROM corrections").fetchone()[0]


def holds(read, stored):
    """Whether nothing of `stored` was dropped in reading it. A later version may add fields."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


@pytest.mark.parametrize("version", FORMATS)
def test_every_row_is_read_whole(version, project):
    install(version, project)
    with closing(Database(data_dir())) as database:

        def check(read, sql, *values):
            stored = [json.loads(body) for (body,) in database.query(sql, *values)]
            assert holds(json.loads(msgspec.json.encode(read)), stored), (sql, values)

        for (session,) in database.query("SELECT id FROM sessions"):
            log, rows = MessageLog(database, session), QueueRows(database, session)
            database.query("UPDATE messages SET reverted = 0")
            check(log.since(), "SELECT body FROM messages WHERE session_id = ? ORDER BY seq", session)
            for (row,) in database.query("SELECT id FROM queue WHERE session_id = ?", session):
                check([rows.get(row).payload], "SELECT payload FROM queue WHERE id = ?", row)
        for scope, kind in database.query("SELECT DISTINCT scope, kind FROM records"):
            read = Records(database, scope, kind, SHAPES[kind]).all()
            check(read, "SELECT body FROM records WHERE scope = ? AND kind = ? ORDER BY seq", scope, kind)
        assert database.damage == database.query("PRAGMA foreign_key_check") == []


def test_the_newest_sample_has_every_kind_of_row(project):
    session = install(FORMATS[-1], project)
    source = "".join(path.read_text("utf-8") for path in Path(axtui.__file__).parent.rglob("*.py"))
    with closing(Database(data_dir())) as database:

        def values(sql):
            return {value for (value,) in database.query(sql)}

        tables = values("SELECT name FROM sqlite_master WHERE type = 'table'")
        assert all(values(f"SELECT 1 FROM {table}") for table in tables)
        assert (
            values("SELECT kind FROM records") == set(SHAPES) >= set(re.findall(r'Records\([^")\n]*"([\w.]+)"', source))
        )
        assert values("SELECT kind FROM messages") == {*get_args(Origin), "assistant", "tool", "note"}
        assert values("SELECT status FROM queue") == set(get_args(Status))
        assert len(values("SELECT reverted FROM messages")) == 2
        messages = MessageLog(database, session).since()
        assert {type(part) for message in messages for part in message.parts} == set(get_args(Part))


@pytest.mark.parametrize("version", FORMATS)
async def test_its_session_shows_and_goes_on(version, project, start, client, server):
    run = start(resume=install(version, project))
    app = await client(run, size=(160, 50))
    await app.shows("a correction", "a steered row", "a follow-up", "paused", "› a draft", "an item")
    await run.ask("go on")
    assert run.messages[-1].text == "ok"
    assert "see @pixel.gif, 你好\u2028" in server.requests[0].user_texts
    assert run.session.runtime.trusted and run.session.settings.effort == "high"


def test_with_every_small_row_damaged_it_says_so_and_keeps_what_is_left_of_the_users_words(project, terminal, server):
    columns = {"records": "body", "queue": "payload", "drafts": "body", "corrections": "body"}
    cuts = [f"UPDATE {table} SET {name} = substr({name}, 1, length({name}) - 1)" for table, name in columns.items()]
    screen = terminal("--resume", install(FORMATS[-1], project, *cuts), size=(200, 70))
    screen.shows(
        'record of "spend"', "A queue row", "The draft", "is damaged", "a draft", "a follow-up", "a steered row"
    )
    screen.send(f"\x03go on{ENTER}")
    assert server.wait(1).user_texts[-1] == "go on"
