"""What a request may ask of its model. Pure decisions; `requests` acts on them.

- The user's effort wins, then reasoning options in the settings. Otherwise two tool failures in a row ask for
  deeper reasoning on the next request, if the model has a level for it.
- A context pack goes only to an autonomous run on a model known to have 64,000 tokens, reasoning and tools.
- Super-Long lifts an unattended run's deadline, and after two hours paces its remote requests.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from axtui.config.settings import Effort
from axtui.errors import Invalid
from axtui.messages import Message, ToolResult
from axtui.providers.info import ModelInfo

FAILURES_FOR_DEEPER_REASONING = 2
PACK_WINDOW = 64_000
ORDINARY_RUN_SECONDS = 2 * 3600
SUPER_LONG_SECONDS = 72 * 3600
PACED_REQUESTS_A_MINUTE = 6
_DEEPER: tuple[Effort, ...] = ("high", "xhigh", "max", "medium")


class ReasoningChoice(Struct, frozen=True):
    effort: Effort | None
    reason: Literal["explicit", "tool_failures", "configured_options", "no_usable_level", "not_needed"]


def consecutive_tool_failures(messages: Sequence[Message]) -> int:
    """Since the last success or the last real user message. A call that never got to run counts as neither."""
    failures = 0
    for message in reversed(messages):
        if message.role == "user" and message.origin not in ("synthetic", "summary"):
            break
        if message.role == "tool" and isinstance(result := message.parts[0], ToolResult):
            if result.status == "ok":
                break
            failures += result.status == "error"
    return failures


def choose_reasoning(explicit: Effort | None, failures: int, info: ModelInfo | None) -> ReasoningChoice:
    if explicit:
        return ReasoningChoice(explicit, "explicit")
    if info and info.reasoning_configured:
        return ReasoningChoice(None, "configured_options")
    if failures < FAILURES_FOR_DEEPER_REASONING:
        return ReasoningChoice(None, "not_needed")
    usable = (info.efforts or ()) if info and info.reasoning is not False else ()
    effort = next((level for level in _DEEPER if level in usable), None)
    return ReasoningChoice(effort, "tool_failures" if effort else "no_usable_level")


def admits_context_pack(info: ModelInfo | None) -> bool:
    if info is None or "context_pack" in info.restrictions:
        return False
    return (info.context_window or 0) >= PACK_WINDOW and info.reasoning is True and info.tools is True


def unattended_seconds(super_long: bool, info: ModelInfo) -> int:
    """How long a run may last with nobody watching."""
    if super_long and "super_long" in info.restrictions:
        raise Invalid('This model has the restriction "super_long" in the settings, so --super-long is refused.')
    return SUPER_LONG_SECONDS if super_long else ORDINARY_RUN_SECONDS


def pacing_delay(run_seconds: float, since_last_request: float, remote: bool) -> float:
    """How long a Super-Long run waits before its next request."""
    if not remote or run_seconds < ORDINARY_RUN_SECONDS:
        return 0
    return max(0, 60 / PACED_REQUESTS_A_MINUTE - since_last_request)
