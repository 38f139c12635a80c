"""The reader/writer gate that a session's tool calls pass.

- A call takes its ticket when it arrives, and tickets are served strictly in that order.
- Shared tickets next to each other are served together. An exclusive ticket is served alone.
- So a later read never overtakes an earlier write, whatever that write is waiting for.
"""

import asyncio
from dataclasses import dataclass, field

from axtui.messages import Lane


@dataclass(eq=False)
class Ticket:
    lane: Lane
    served: asyncio.Event = field(default_factory=asyncio.Event)


class Gate:
    def __init__(self) -> None:
        self._line: list[Ticket] = []

    def enter(self, lane: Lane) -> Ticket:
        ticket = Ticket(lane)
        self._line.append(ticket)
        self._serve()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        """When the call has ended, whether or not it was served."""
        self._line.remove(ticket)
        self._serve()

    def _serve(self) -> None:
        for place, ticket in enumerate(self._line):
            if ticket.lane == "shared" or place == 0:
                ticket.served.set()
            if ticket.lane == "exclusive":
                return
