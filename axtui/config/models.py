"""Settings that describe model providers and their models."""

from dataclasses import dataclass

from axtui.config.datafile import Strict


@dataclass(frozen=True)
class ProviderSettings(Strict):
    base_url: str


@dataclass(frozen=True)
class ModelSettings(Strict):
    context_window: int | None = None
