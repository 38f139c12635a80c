"""From settings to a provider."""

from axtui.config.settings import Settings
from axtui.providers.base import Provider, ProviderError
from axtui.providers.client import HttpProvider
from axtui.providers.endpoint import resolve


def open_provider(settings: Settings) -> Provider:
    """Cheap: nothing is connected, and httpx is not imported, before the first request."""
    if not settings.model or not (endpoint := resolve(settings)).model:
        raise ProviderError(
            'No model is set. Pass --model provider/id, or --base-url with --model, or set "model" in axtui.json.'
        )
    if endpoint.preset.key_variable and not endpoint.key:
        raise ProviderError(f"{endpoint.preset.label} needs a key. Set {endpoint.key_source} and start axtui again.")
    return HttpProvider(endpoint)


async def list_models(settings: Settings, key: str | None = None) -> list[str]:
    """The ids that the server at `base_url`, or the preset in `model="preset/"`, offers. They have no preset prefix."""
    from axtui.providers.listing import model_entries
    from axtui.providers.transport import Connection

    if not (settings.model or settings.base_url):
        raise ProviderError("Choose a provider or give a base URL first.")
    connection = Connection(resolve(settings, key))
    try:
        return sorted(await model_entries(connection))
    finally:
        await connection.aclose()
