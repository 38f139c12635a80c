"""Where evidence is kept. It belongs to the project, so that it counts in any session that has the same content."""

from collections.abc import Iterable
from pathlib import Path

from axtui.ids import now_ms
from axtui.store.database import Database
from axtui.store.records import Records
from axtui.verify.digests import digest
from axtui.verify.evidence import Envelope, Grant, Review

KEPT_RUNS = 30
"""Of each check, and of each criterion's review: this many versions of the tree can be returned to."""


class Ledger:
    def __init__(self, database: Database, root: Path, session_id: str | None) -> None:
        """Without a session, runs and grants last as long as this object does.

        Anything can start `axtui verify`, a model's shell included, so what it finds never reaches a session.
        """
        self.session_id = session_id
        self._database = database
        self._runs = Records(database, root, "verify.runs", list[Envelope])
        self._reviews = Records(database, root, "verify.reviews", list[Review])
        self._grants = Records(database, root, "verify.grant", Grant)
        self._leftovers = Records(database, root, "verify.leftovers", list[tuple[bytes, str]])
        self._passing: dict[str, tuple[Envelope, str]] = {}
        self._passing_grants: dict[str, Grant] = {}

    def runs(self, check_name: str) -> list[Envelope]:
        """Newest first."""
        if self.session_id is None:
            return [
                envelope for envelope, _ in reversed(self._passing.values()) if envelope.verifier.name == check_name
            ]
        return self._runs.get(check_name) or []

    def add_run(self, envelope: Envelope, output: str) -> None:
        if self.session_id is None:
            self._passing[envelope.id] = envelope, output
            return
        name = envelope.verifier.name
        with self._database.transaction():
            self._runs.put(name, [envelope, *self.runs(name)][:KEPT_RUNS])
            self._outputs(self.session_id).put(envelope.id, output)

    def output(self, envelope: Envelope) -> str | None:
        """None once its session is deleted."""
        if envelope.session_id is None:
            return self._passing[envelope.id][1]
        return self._outputs(envelope.session_id).get(envelope.id)

    def _outputs(self, session_id: str) -> Records[str]:
        return Records(self._database, session_id, "verify.output", str)

    def reviews(self, question: str) -> list[Review]:
        return self._reviews.get(digest(question)) or []

    def add_review(self, question: str, review: Review) -> None:
        with self._database.transaction():
            self._reviews.put(digest(question), [review, *self.reviews(question)][:KEPT_RUNS])

    def grants(self, keys: Iterable[str]) -> dict[str, Grant]:
        return {key: grant for key in set(keys) if (grant := self._passing_grants.get(key) or self._grants.get(key))}

    def grant(self, key: str, what: str) -> None:
        if self.session_id is None:
            self._passing_grants[key] = Grant(key, what, now_ms())
        else:
            self._grants.put(key, Grant(key, what, now_ms()))

    def leftovers(self) -> list[tuple[bytes, str]]:
        return self._leftovers.get("all") or []

    def set_leftovers(self, leftovers: list[tuple[bytes, str]]) -> None:
        self._leftovers.put("all", leftovers)
