"""The event stream as typed values."""

from collections.abc import AsyncIterator
from functools import cache
from typing import Any

import msgspec

from axtui.errors import AxtuiError
from axtui.events import Event
from axtui.server.feed import Disconnected


class SessionEvent(msgspec.Struct, rename={"session_id": "sessionID"}):
    session_id: str
    event: Event


class OtherEvent(Event):
    """Of a type that this process has not imported, such as a feature's own."""

    fields: dict[str, Any]


@cache
def _event_class(name: str) -> type[Event]:
    return {kind.__name__: kind for kind in Event.__subclasses__()}[name]


async def decoded(lines: AsyncIterator[bytes]) -> AsyncIterator[SessionEvent]:
    """Ends when the runtime closes. Any other end raises, since events were lost."""
    async for line in lines:
        envelope = msgspec.json.decode(line)
        fields = envelope["event"]
        try:
            event = msgspec.convert(fields, _event_class(fields["type"]))
        except KeyError:
            event = OtherEvent(fields)
        if not isinstance(event, Disconnected):
            yield SessionEvent(envelope["sessionID"], event)
        elif event.reason == "closed":
            return
        else:
            raise AxtuiError("Events were read too slowly and some are lost. Subscribe again, then read the messages.")
    raise AxtuiError("The event stream broke off.")
