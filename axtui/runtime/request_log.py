"""The local `llm.request` events: what was decided for each request, with hashes in place of its content."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec

from axtui.ids import now_ms
from axtui.messages import Message
from axtui.providers.base import Request
from axtui.store.database import Database
from axtui.store.records import Records


def request_events(database: Database, session_id: str) -> Records[dict[str, Any]]:
    return Records(database, session_id, "event", dict[str, Any])


class RequestLog:
    def __init__(self, database: Database, session_id: str) -> None:
        self._session_id = session_id
        self._events = request_events(database, session_id)

    def record(self, request: Request, generation: str, model: str, resolution: dict[str, Any]) -> None:
        hashes = {
            "system": _hash(request.system),
            "tools": _hash(request.tools),
            "lastMessage": _hash(_content(request.messages[-1:])),
            "tail": _hash(request.tail) if request.tail else None,
        }
        self._events.add(
            {
                "type": "llm.request",
                "timestamp": now_ms(),
                "sessionID": self._session_id,
                "generation": generation,
                "model": model,
                "messageCount": len(request.messages),
                "hashes": hashes,
                "capabilityResolution": {"boundary": "policy-selection", **resolution},
            }
        )


def _content(messages: Sequence[Message]) -> object:
    return [(message.role, message.parts) for message in messages]


def _hash(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]
