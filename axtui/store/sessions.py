"""The list of sessions, their drafts, and the lock that gives each one a single owner."""

import fcntl
import os
import shutil
from pathlib import Path

import msgspec

from axtui.errors import Conflict, NotFound
from axtui.ids import new_id, now_ms
from axtui.store.database import Database, StoreError, remains

_COLUMNS = "id, directory, title, parent_id, created, updated"
_HAS_CONTENT = " OR ".join(
    f"EXISTS (SELECT 1 FROM {table} WHERE session_id = sessions.id)" for table in ("messages", "queue", "drafts")
)


class SessionInfo(msgspec.Struct, rename={"parent_id": "parentID"}):
    id: str
    directory: str
    title: str
    parent_id: str | None
    created: int
    updated: int


class Draft(msgspec.Struct, omit_defaults=True):
    text: str = ""
    attachments: list[str] = []


class SessionInUse(Conflict):
    def __init__(self, session_id: str) -> None:
        super().__init__(f"Session {session_id} is open in another axtui. Close it there, or fork it.")
        self.session_id = session_id


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, directory: Path, title: str = "", parent_id: str | None = None) -> SessionInfo:
        info = SessionInfo(new_id("ses"), str(directory), title, parent_id, now_ms(), now_ms())
        values = msgspec.structs.astuple(info)
        self._database.query(f"INSERT INTO sessions ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", *values)
        return info

    def get(self, session_id: str) -> SessionInfo:
        rows = self._database.query(f"SELECT {_COLUMNS} FROM sessions WHERE id = ?", session_id)
        if not rows:
            raise NotFound(f"There is no session {session_id}.")
        return SessionInfo(*rows[0])

    def recent(self, directory: Path, limit: int = -1) -> list[SessionInfo]:
        """The folder's own sessions that hold anything, newest first."""
        rows = self._database.query(
            f"SELECT {_COLUMNS} FROM sessions WHERE directory = ? AND parent_id IS NULL AND ({_HAS_CONTENT}) "
            "ORDER BY updated DESC, rowid DESC LIMIT ?",
            str(directory),
            limit,
        )
        return [SessionInfo(*row) for row in rows]

    def is_empty(self, session_id: str) -> bool:
        return not self._database.query(f"SELECT 1 FROM sessions WHERE id = ? AND ({_HAS_CONTENT})", session_id)

    def touch(self, session_id: str) -> None:
        self._database.query("UPDATE sessions SET updated = ? WHERE id = ?", now_ms(), session_id)

    def rename(self, session_id: str, title: str) -> None:
        title = msgspec.json.decode(self._database.pack(title))
        self._database.query("UPDATE sessions SET title = ? WHERE id = ?", title, session_id)

    def delete(self, session_id: str) -> None:
        """The caller holds the session's lock."""
        for (child,) in self._database.query("SELECT id FROM sessions WHERE parent_id = ?", session_id):
            self.delete(child)
        with self._database.transaction():
            self._database.query("DELETE FROM records WHERE scope = ?", session_id)
            self._database.query("DELETE FROM sessions WHERE id = ?", session_id)
        shutil.rmtree(self.folder(session_id), ignore_errors=True)

    def draft(self, session_id: str) -> Draft:
        rows = self._database.query("SELECT CAST(body AS BLOB) FROM drafts WHERE session_id = ?", session_id)
        for (body,) in rows:
            return self._database.unpack(body, msgspec.json.Decoder(Draft), "The draft") or Draft(remains(body))
        return Draft()

    def save_draft(self, session_id: str, draft: Draft) -> None:
        with self._database.transaction():
            if draft.text or draft.attachments:
                self._database.query("REPLACE INTO drafts VALUES (?, ?)", session_id, self._database.pack(draft))
                self.touch(session_id)
            else:
                self._database.query("DELETE FROM drafts WHERE session_id = ?", session_id)

    def folder(self, session_id: str) -> Path:
        """For the session's lock, command logs and other files."""
        return self._database.folder / "sessions" / session_id

    def lock(self, session_id: str) -> int:
        """A descriptor that holds the session until it is closed or the process dies."""
        folder = self.folder(session_id)
        try:
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            descriptor = os.open(folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise StoreError(f"Cannot use the data folder {folder}: {error.strerror}.") from error
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise SessionInUse(session_id) from None
        return descriptor
