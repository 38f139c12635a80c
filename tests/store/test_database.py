import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from axtui.messages import Message, Text, ToolCall, ToolResult
from axtui.store.database import Database, StoreError
from axtui.store.message_log import MessageLog
from axtui.store.schema import MIGRATIONS
from axtui.store.sessions import Sessions


def test_the_store_is_versioned_in_wal_mode_and_private(tmp_path):
    database = Database(tmp_path / "data")
    Sessions(database).create(tmp_path)
    assert database.query("PRAGMA journal_mode") == [("wal",)]
    assert database.query("PRAGMA user_version") == [(len(MIGRATIONS),)]
    paths = [tmp_path / "data", *(tmp_path / "data").iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600, 0o600]


def test_a_newer_format_is_refused_untouched(tmp_path):
    connection = sqlite3.connect(tmp_path / "axtui.db")
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    before = (tmp_path / "axtui.db").read_bytes()
    with pytest.raises(StoreError, match=r"format 999.*Upgrade"):
        Database(tmp_path)
    assert (tmp_path / "axtui.db").read_bytes() == before


def test_a_later_migration_keeps_the_data(tmp_path, monkeypatch):
    old = Database(tmp_path)
    info = Sessions(old).create(tmp_path, "kept")
    old.close()
    monkeypatch.setattr("axtui.store.database.MIGRATIONS", [*MIGRATIONS, ["ALTER TABLE sessions ADD COLUMN later"]])
    assert Database(tmp_path).query("SELECT id, title, later FROM sessions") == [(info.id, "kept", None)]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "axtui.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match=r"axtui\.db.*damaged"):
        Database(tmp_path)


def test_a_failed_transaction_stores_and_announces_nothing(tmp_path):
    database, announced = Database(tmp_path), []
    with pytest.raises(KeyError), database.transaction():
        with database.transaction():
            Sessions(database).create(tmp_path)
            database.after_commit(lambda: announced.append(1))
        raise KeyError
    with database.transaction():
        pass
    assert (database.query("SELECT * FROM sessions"), announced) == ([], [])


def test_pages_cover_the_log_and_never_part_results_from_their_calls(tmp_path):
    database = Database(tmp_path)
    log = MessageLog(database, Sessions(database).create(tmp_path).id)
    for size in range(1, 25):
        calls = [ToolCall("read", "{}") for _ in range(size)]
        log.append(Message("assistant", [Text("bad \udcff name"), *calls]))
        for call in calls:
            log.append(Message("tool", [ToolResult(call.call_id, "read", "ok", "")]))
    pages = [log.page(size=7)]
    while page := log.page(pages[0][0].id, size=7):
        pages.insert(0, page)
    assert {page[0].role for page in pages} == {"assistant"}
    assert [message for page in pages for message in page] == log.since()


def test_a_newer_store_that_a_crash_left_with_its_log_is_not_touched_either(tmp_path):
    newer = Database(tmp_path / "live")
    newer.query("PRAGMA user_version = 999")
    folder = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    files = [folder / "axtui.db", folder / "axtui.db-wal"]
    before = [file.read_bytes() for file in files]
    with pytest.raises(StoreError, match="format 999"):
        Database(folder)
    assert [file.read_bytes() for file in files] == before


def test_a_migration_can_rebuild_a_table_and_one_that_fails_changes_nothing(tmp_path, monkeypatch):
    with closing(Database(tmp_path)) as old:
        MessageLog(old, Sessions(old).create(tmp_path).id).append(Message("user", [Text("kept")]))
        before = list(old._connection.iterdump())
    rebuild = [
        "CREATE TABLE new AS SELECT * FROM sessions",
        "DROP TABLE sessions",
        "ALTER TABLE new RENAME TO sessions",
    ]
    monkeypatch.setattr("axtui.store.database.MIGRATIONS", [*MIGRATIONS, rebuild, ["a mistake"]])
    with pytest.raises(StoreError):
        Database(tmp_path)
    with closing(sqlite3.connect(tmp_path / "axtui.db")) as store:
        assert (list(store.iterdump()), store.execute("PRAGMA user_version").fetchone()) == (before, (len(MIGRATIONS),))
    monkeypatch.setattr("axtui.store.database.MIGRATIONS", [*MIGRATIONS, rebuild])
    assert Database(tmp_path).query("SELECT count(*) FROM messages") == [(1,)]


def test_a_new_store_waits_for_another_client_that_is_creating_it(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "axtui.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr("axtui.store.database.time.sleep", lambda seconds: other.rollback())
        assert Database(tmp_path).query("PRAGMA journal_mode") == [("wal",)]


def test_a_restored_data_folder_becomes_private_again(tmp_path):
    tmp_path.chmod(0o755)
    Database(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700
