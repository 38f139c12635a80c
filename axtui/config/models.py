"""Settings that describe model providers and their models."""

from dataclasses import field, fields
from typing import Any, Literal

from axtui.config.datafile import Strict, quick_dataclass

WireProtocol = Literal["chat", "responses", "anthropic"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

Quirk = Literal[
    "alternate_roles",
    "always_reasoning_content",
    "empty_stream_is_overflow",
    "max_completion_tokens",
    "no_encrypted_reasoning",
    "no_reasoning_replay",
    "no_reasoning_summary",
    "no_stream_options",
    "plain_text",
    "prompt_cache_key",
    "reasoning_object",
    "thinking_switch",
    "thought_signatures",
]
"""A way in which a server departs from its protocol. docs/providers.md explains each."""


def _refuse_negative(settings: Any) -> None:
    for entry in fields(settings):
        value = getattr(settings, entry.name)
        if isinstance(value, int | float) and not 0 <= value < float("inf"):
            raise ValueError(f"{entry.name} must be zero or more")


@quick_dataclass
class ProviderSettings(Strict):
    """A preset. Under a shipped preset's name, it changes only what it sets."""

    base_url: str | None = None
    protocol: WireProtocol | None = None
    key_variable: str | None = None
    label: str | None = None
    headers: dict[str, str] | None = None
    quirks: list[Quirk] | None = None
    catalogue: str | None = None
    """This provider's id in genai-prices."""


@quick_dataclass
class Prices(Strict):
    """US dollars for a million tokens. Cached tokens cost as much as other input unless they have a price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        _refuse_negative(self)


@quick_dataclass
class ModelSettings(Strict):
    """Kept under a model's name or a pattern such as `ollama/*`. None leaves a value to be found out."""

    context_window: int | None = None
    output_limit: int | None = None
    prices: Prices | None = None
    reasoning: bool | None = None
    tools: bool | None = None
    images: bool | None = None
    efforts: list[Effort] | None = None
    restrictions: list[Literal["context_pack", "super_long"]] | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """More fields for the body of each request."""
    retries: int | None = None
    retry_delay: float | None = None
    """Seconds before the first retry. Each later one waits twice as long."""
    stall_timeout: float | None = None

    def __post_init__(self) -> None:
        _refuse_negative(self)
        if 0 in (self.context_window, self.output_limit, self.stall_timeout):
            raise ValueError("context_window, output_limit and stall_timeout must be more than zero")
        if taken := self.options.keys() & {"model", "messages", "input", "system", "instructions", "tools", "stream"}:
            raise ValueError(f"options cannot set {', '.join(sorted(taken))}")
