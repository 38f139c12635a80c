"""What the user has sent in this folder, across sessions."""

import hashlib

from axtui.runtime.session import Session
from axtui.store.records import Records

OFFERED = 1000
LONGEST = 100_000


class InputHistory:
    def __init__(self, session: Session) -> None:
        self._records = Records(session.database, session.directory, "input", str)

    def add(self, text: str) -> None:
        """A repeat moves to the front."""
        if len(text) <= LONGEST:
            self._records.put(hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16], text)

    def entries(self, count: int = OFFERED) -> list[str]:
        """Newest first."""
        return self._records.newest(count)
