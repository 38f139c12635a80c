"""What is under way in a session and not yet stored, for a reader who arrives in the middle of it."""

from collections.abc import Iterable

from axtui import events
from axtui.messages import ToolResult


class Live:
    def __init__(self) -> None:
        self._streamed: list[events.Event] = []
        self._calls: dict[tuple[str, type], events.Event] = {}
        self._corrections: dict[str, events.Event] = {}

    def hear(self, event: events.Event) -> None:
        if isinstance(event, events.Streamed):
            self._streamed.append(event)
        elif isinstance(event, events.CallOutput):
            self._calls[event.call_id, type(event)] = event
        elif isinstance(event, events.CallChanged | events.CallFinished):
            self._calls[event.call.call_id, type(event)] = event
        elif isinstance(event, events.StepStarted | events.TurnEnded):
            self._streamed, self._calls = [], {}
        elif isinstance(event, events.MessageAdded) and event.message.role == "assistant":
            self._streamed = []
        elif isinstance(event, events.MessageAdded):
            self._forget(part for part in event.message.parts if isinstance(part, ToolResult))
        elif isinstance(event, events.ReceiptChanged):
            self._corrections[event.receipt.client_id] = event
            if event.receipt.status != "accepted":
                del self._corrections[event.receipt.client_id]

    def _forget(self, stored: Iterable[ToolResult]) -> None:
        for result in stored:
            for kind in events.CallChanged, events.CallOutput, events.CallFinished:
                self._calls.pop((result.call_id, kind), None)
            self._forget(child.result for child in result.children)

    def replay(self) -> list[events.Event]:
        """Events that bring a reader of the stored messages up to date."""
        return [*self._streamed, *self._calls.values(), *self._corrections.values()]
