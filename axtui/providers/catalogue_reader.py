"""The process that `catalogue` starts: reads a question from stdin and prints an `Entry`, both as JSON."""

import json
import sys
from datetime import UTC, datetime, timedelta
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelPrice, Tier, TieredPrices

_KINDS = ("input", "output", "cache_read", "cache_write")


def _tiers(price: ModelPrice) -> list[dict[str, Any]]:
    steps: dict[str, list[Tier]] = {}
    for kind in _KINDS:
        value = getattr(price, f"{kind}_mtok")
        if value is not None:
            steps[kind] = [Tier(0, value.base), *value.tiers] if isinstance(value, TieredPrices) else [Tier(0, value)]
    if not {"input", "output"} <= steps.keys():
        return []
    return [
        {
            "above": start,
            "prices": {kind: [float(t.price) for t in tiers if t.start <= start][-1] for kind, tiers in steps.items()},
        }
        for start in sorted({tier.start for tiers in steps.values() for tier in tiers})
    ]


def answer(provider: str | None, url: str, model: str, day: str) -> dict[str, Any]:
    try:
        snapshot = get_snapshot()
        # Found without the model's name, which would give its maker's prices for somebody else's service.
        seller = snapshot.find_provider(None, provider, None if provider else url)
        _, found = snapshot.find_provider_model(model, seller, None, None)
    except LookupError:
        return {"day": day}
    midnight = datetime.fromisoformat(day).replace(tzinfo=UTC)
    rates: list[dict[str, Any]] = []
    previous = None
    for minute in range(0, 24 * 60, 30):  # Some providers are cheaper at night.
        tiers = _tiers(found.get_prices(midnight + timedelta(minutes=minute, seconds=1)))
        if tiers != previous:
            rates += [tier | {"minute": minute} for tier in tiers]
        previous = tiers
    return {"day": day, "found": True, "context_window": found.context_window, "rates": rates}


if __name__ == "__main__":
    json.dump(answer(**json.load(sys.stdin)), sys.stdout)
