"""The connection: opening, migrating, transactions and encoding."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from axtui.errors import AxtuiError
from axtui.store.schema import MIGRATIONS

LOCK_WAIT_SECONDS = 3.0
# Shorter "keys" are placeholders for local servers, and ordinary words.
SHORTEST_SECRET = 16

_ADVICE = {
    "SQLITE_FULL": "Free some disk space and try again.",
    "SQLITE_IOERR": "Check that the disk has space and is healthy.",
    "SQLITE_BUSY": "Another program holds it locked; close that and try again.",
    "SQLITE_READONLY": "Make the folder and its files writable.",
    "SQLITE_CANTOPEN": "Make the folder and its files writable.",
    "SQLITE_CORRUPT": "It is damaged: restore a backup, or move it away to start afresh.",
    "SQLITE_NOTADB": "It is damaged: restore a backup, or move it away to start afresh.",
}


class StoreError(AxtuiError):
    pass


class Database:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "axtui.db"
        self._secrets: set[bytes] = set()
        self._committed: list[Callable[[], object]] = []
        self._depth = 0
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its side files the mode of this one. Closing any descriptor of an
            # existing file would drop the locks that this process holds on it.
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
            self._connection = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        except OSError as error:
            raise StoreError(f"Cannot use the data folder {folder}: {error.strerror}.") from error
        except sqlite3.Error as error:
            raise self._explain(error) from error
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        outdated = self._version() < len(MIGRATIONS)
        # In WAL mode, NORMAL makes every commit survive the death of the process.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
            self.query(f"PRAGMA {pragma}")
        if outdated:
            with self.transaction():
                # Read again under the lock: another client may have migrated meanwhile.
                for migration in MIGRATIONS[self._version() :]:
                    for statement in migration:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        version: int = self.query("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} has format {version}, and this axtui reads up to {len(MIGRATIONS)}. Upgrade axtui."
            )
        return version

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error) -> StoreError:
        kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        return StoreError(f"Cannot use the store {self.path}: {error}. {_ADVICE.get(kind, '')}".strip())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inner transactions join the outer one. Never `await` inside."""
        if not self._depth:
            self.query("BEGIN IMMEDIATE")
        self._depth += 1
        try:
            yield
            if self._depth == 1:
                self.query("COMMIT")
        except BaseException:
            if self._depth == 1:
                self._committed.clear()
                self._connection.rollback()
            raise
        finally:
            self._depth -= 1
        if not self._depth:
            callbacks, self._committed = self._committed, []
            for callback in callbacks:
                callback()

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Keeps memory and events from running ahead of what is stored."""
        if self._depth:
            self._committed.append(callback)
        else:
            callback()

    def hide(self, secrets: Iterable[str]) -> None:
        self._secrets |= {secret.encode() for secret in secrets if len(secret) >= SHORTEST_SECRET}

    def pack(self, value: object) -> bytes:
        """JSON for a `body` column, without any provider key."""
        try:
            body = msgspec.json.encode(value)
        except UnicodeEncodeError:  # file names and arguments need not be valid Unicode
            body = json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")
        for secret in self._secrets:
            body = body.replace(secret, b"[redacted key]")
        return body
