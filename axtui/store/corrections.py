"""The text of corrections that were accepted and not yet applied, so that it outlives the process."""

import msgspec

from axtui.store.database import Database, remains

_texts = msgspec.json.Decoder(str)


class PendingTexts:
    def __init__(self, database: Database, session_id: str) -> None:
        self._database = database
        self._session_id = session_id

    def add(self, text: str) -> None:
        sql = "INSERT INTO corrections (session_id, body) VALUES (?, ?)"
        self._database.query(sql, self._session_id, self._database.pack(text))

    def take_all(self) -> list[str]:
        """In order. Call it in the transaction that gives the texts their next home."""
        sql = "SELECT CAST(body AS BLOB) FROM corrections WHERE session_id = ? ORDER BY seq"
        if rows := self._database.query(sql, self._session_id):
            self._database.query("DELETE FROM corrections WHERE session_id = ?", self._session_id)
        return [self._database.unpack(body, _texts, "A correction") or remains(body) for (body,) in rows]
