"""The connection: opening, migrating, transactions and encoding."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from axtui.errors import AxtuiError
from axtui.store.schema import MIGRATIONS

T = TypeVar("T")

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
        self.damage: list[str] = []
        """A warning for each row that was found damaged."""
        self.on_damage: Callable[[str], object] = lambda warning: None
        self._secrets: set[bytes] = set()
        self._committed: list[Callable[[], object]] = []
        self._depth = 0
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (mode := folder.stat().st_mode) & 0o077:  # as a restored backup may be
                folder.chmod(mode & 0o700)
            # SQLite gives its side files the mode of this one. Closing any descriptor of an
            # existing file would drop the locks that this process holds on it.
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
            elif Path(f"{self.path}-wal").exists():
                # Closing a connection that may write would fold a newer axtui's log into its store.
                self._connection = sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro", uri=True)
                with closing(self._connection):
                    self._version()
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
        self._use_wal()
        # In WAL mode, NORMAL makes every commit survive the death of the process.
        self.query("PRAGMA synchronous = NORMAL")
        if outdated:
            with self.transaction():
                # Read again under the lock: another client may have migrated meanwhile.
                for migration in MIGRATIONS[self._version() :]:
                    for statement in migration:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")
        # Only now, so that a migration can rebuild a table without deleting what refers to it.
        self.query("PRAGMA foreign_keys = ON")

    def _use_wal(self) -> None:
        """When clients open a new store together, SQLite fails this at once instead of waiting."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.Error as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._explain(error) from error
                time.sleep(0.005)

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
        except UnicodeEncodeError as error:
            raise StoreError(f"The name {error.object} is not valid UTF-8. Rename it.") from error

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

    def unpack(self, body: bytes, decoder: "msgspec.json.Decoder[T]", what: str) -> T | None:
        """None, with a warning, if the row is damaged."""
        try:
            return decoder.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            if (warning := f"{what} in {self.path} is damaged and could not be read whole.") not in self.damage:
                self.damage.append(warning)
                self.on_damage(warning)
            return None


def remains(body: bytes) -> str:
    """All that is left of a damaged row that held the user's words."""
    return body.decode(errors="replace")
