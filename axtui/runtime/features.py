"""How optional behaviour joins a session without the step loop knowing it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from axtui.messages import Message, ToolCall, ToolResult
from axtui.runtime.commands import Command
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session


class Feature:
    """One instance per session. Creating it must cost next to nothing, and every method is optional."""

    def __init__(self, session: "Session") -> None:
        self.session = session

    def apply_settings(self) -> None:
        """When the session has opened, and whenever the settings or the folder's trust may have changed."""

    def commands(self) -> Sequence[Command]:
        """Slash commands, for every client."""
        return ()

    def tools(self) -> Sequence[Tool[Any]]:
        """Asked before each request."""
        return ()

    def withholds(self, tool: Tool[Any]) -> bool:
        """Whether to keep a tool, whoever provides it, out of the next request."""
        return False

    def instructions(self) -> str:
        """For the system prompt. Asked once a generation; a change costs the provider's cache."""
        return ""

    def reminder(self) -> str:
        """What the model should know about this turn only."""
        return ""

    def failing_checks(self) -> Sequence[str]:
        """For the context pack of an autonomous run."""
        return ()

    async def admit(self, text: str, correction: bool) -> str | None:
        """Sees each prompt and correction first. Returns the reason to veto it."""
        return None

    async def before_generation(self, generation: "Generation") -> None: ...

    async def before_step(self, generation: "Generation") -> None:
        """At the boundary, before pending corrections go in."""

    def for_request(self, messages: Sequence[Message]) -> Sequence[Message]:
        """The history as the model should see it. The store keeps the original."""
        return messages

    async def before_compaction(self) -> None: ...

    async def before_call(self, call: ToolCall, tool: Tool[Any]) -> str | None:
        """Once the call holds the gate, and before its permission. Returns the reason to refuse it."""
        return None

    async def after_call(self, call: ToolCall, result: ToolResult) -> None:
        """After a call that ran, while it still holds the gate. May amend `result`."""

    async def at_finish(self, generation: "Generation") -> str | None:
        """The model has stopped. Returns text that sends it back to work. A correction cancels this."""
        return None

    def after_generation(self, generation: "Generation") -> None:
        """However it ended, and before the next queue row starts."""

    async def aclose(self) -> None: ...
