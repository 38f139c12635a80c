"""Small typed records that belong to a session or a project, in the order they were written."""

from typing import Generic, TypeVar

import msgspec

from axtui.ids import new_id
from axtui.store.database import Database

T = TypeVar("T")


class Records(Generic[T]):
    """The records of one `kind`. `scope` is a session's id or a project's folder."""

    def __init__(self, database: Database, scope: object, kind: str, shape: type[T]) -> None:
        self._database = database
        self._where = (str(scope), kind)
        self._decoder = msgspec.json.Decoder(shape)

    def put(self, key: str, value: T) -> None:
        self._database.query(
            "REPLACE INTO records (scope, kind, key, body) VALUES (?, ?, ?, ?)",
            *self._where,
            key,
            self._database.pack(value),
        )

    def add(self, value: T) -> None:
        self.put(new_id("rec"), value)

    def get(self, key: str) -> T | None:
        return next(iter(self._select("AND key = ?", key)), None)

    def all(self) -> list[T]:
        return self._select("ORDER BY seq")

    def newest(self, count: int) -> list[T]:
        """Newest first."""
        return self._select("ORDER BY seq DESC LIMIT ?", count)

    def delete(self, key: str) -> None:
        self._database.query("DELETE FROM records WHERE scope = ? AND kind = ? AND key = ?", *self._where, key)

    def clear(self) -> None:
        self._database.query("DELETE FROM records WHERE scope = ? AND kind = ?", *self._where)

    def _select(self, clause: str, *values: object) -> list[T]:
        sql = f"SELECT CAST(body AS BLOB) FROM records WHERE scope = ? AND kind = ? {clause}"
        rows, what = self._database.query(sql, *self._where, *values), f'A record of "{self._where[1]}"'
        return [value for (body,) in rows if (value := self._database.unpack(body, self._decoder, what)) is not None]
