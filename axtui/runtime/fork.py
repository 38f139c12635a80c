"""A new session that starts as a copy of another, which stays as it is and need not be open here."""

import re
from itertools import takewhile
from pathlib import Path

import msgspec

from axtui.errors import Invalid
from axtui.ids import new_id
from axtui.messages import Message
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.records import Records
from axtui.store.sessions import Draft, Sessions

_RECORD_ID = re.compile(rb"\b(msg|prt)_[0-9a-f]{16}\b")


def fork(database: Database, session_id: str, before: str | None = None) -> str:
    """Returns the copy's id. With `before`, it ends before that user message, whose text becomes its draft."""
    sessions, log = Sessions(database), MessageLog(database, session_id)
    source, start = sessions.get(session_id), log.get(before) if before else None
    if start and not (start.role == "user" and start.text):
        raise Invalid("A fork starts from one of your own messages.")
    new_ids: dict[bytes, bytes] = {}

    def renamed(found: re.Match[bytes]) -> bytes:
        # Also inside text, so that a summary's pointers lead to the copy's own messages.
        return new_ids.setdefault(found[0], new_id(found[1].decode()).encode())

    with database.transaction():
        copy = sessions.create(Path(source.directory), f"{source.title} (fork)".strip()).id
        copy_log = MessageLog(database, copy)
        for message in takewhile(lambda message: message.id != before, log.since()):
            message.forked = True
            copy_log.append(msgspec.json.decode(_RECORD_ID.sub(renamed, msgspec.json.encode(message)), type=Message))
        if choice := Records(database, session_id, "model", msgspec.Raw).get("choice"):
            Records(database, copy, "model", msgspec.Raw).put("choice", choice)
        if start:
            sessions.save_draft(copy, Draft(start.text))
    return copy
