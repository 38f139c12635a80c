import pytest

from axtui.config.models import ModelSettings, ProviderSettings
from axtui.config.settings import Settings
from axtui.providers.connect import open_provider
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def connect(server):
    """Opens a provider on the mock, with no wait between retries. `preset` points a shipped preset at the mock."""
    opened = []

    def connect(protocol="chat", model="m", *, preset=None, url=None, **own):
        models = {"*": ModelSettings(**{"retry_delay": 0} | own)}
        if preset:
            server.service = preset
            providers = {preset: ProviderSettings(base_url=url or server.url)}
            settings = Settings(model=f"{preset}/{model}", providers=providers, models=models)
        else:
            settings = Settings(model=model, base_url=url or server.url, protocol=protocol, models=models)
        opened.append(open_provider(settings))
        return opened[-1]

    yield connect
    for provider in opened:
        await provider.aclose()
