"""What is known about a model."""

from msgspec import Struct

from axtui.config.models import Effort, Prices, WireProtocol
from axtui.ids import now_ms
from axtui.messages import Usage


class Rate(Struct, frozen=True):
    """Prices that hold from a minute of the UTC day on, for prompts of more than `above` tokens."""

    prices: Prices
    minute: int = 0
    above: int = 0


class ModelInfo(Struct, frozen=True):
    """None means unknown."""

    protocol: WireProtocol
    remote: bool = False
    """False for a server on this machine."""
    context_window: int | None = None
    output_limit: int | None = None
    rates: tuple[Rate, ...] = ()
    """In order of `minute`, then of `above`."""
    reasoning: bool | None = None
    tools: bool | None = None
    efforts: tuple[Effort, ...] | None = None
    """The usable levels, from least to most."""
    in_catalogue: bool = False
    restrictions: tuple[str, ...] = ()
    reasoning_configured: bool = False
    """Whether the user's `options` already say how the model reasons."""

    @property
    def prices(self) -> Prices | None:
        """For a short prompt, now."""
        return self._prices(0, now_ms())

    def cost(self, usage: Usage, at: int | None = None) -> float | None:
        """US dollars for one request, made now or `at` a time in milliseconds."""
        prices = self._prices(usage.context - usage.output, now_ms() if at is None else at)
        if prices is None:
            return None
        read, write = (prices.input if price is None else price for price in (prices.cache_read, prices.cache_write))
        cached = usage.cache_read * read + usage.cache_write * write
        return (usage.input * prices.input + cached + usage.output * prices.output) / 1_000_000

    def _prices(self, prompt: int, at: int) -> Prices | None:
        minute = at // 60_000 % (24 * 60)
        holding = (rate for rate in reversed(self.rates) if rate.minute <= minute and rate.above < max(prompt, 1))
        return next((rate.prices for rate in holding), None)
