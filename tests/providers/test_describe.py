"""Limits, prices and capabilities."""

import asyncio
import sys

import pytest

from axtui.config.models import Prices
from axtui.messages import Usage
from axtui.providers import catalogue
from axtui.providers.info import ModelInfo, Rate
from tests.providers.kit import ask
from tests.support.model_server import Hold, Raw

YES = {"supported": True}


def listing(**facts):
    return {"/v1/models": {"data": [{"id": "other", "context_length": 1}, {"id": "m", **facts}]}}


@pytest.mark.parametrize("pages", [{}, listing(context_length="big", pricing={"prompt": "-1"}, capabilities=[])])
async def test_what_nobody_knows_is_unknown(server, connect, pages):
    server.pages = pages
    info = await connect().describe()
    assert info == ModelInfo("chat")
    assert info.cost(Usage(5, 5)) is None


@pytest.mark.parametrize(
    "pages",
    [
        pytest.param(listing(max_model_len=4096), id="vLLM"),
        pytest.param(listing(max_context_length=4096), id="Mistral"),
        pytest.param(listing() | {"/props": {"default_generation_settings": {"n_ctx": 4096}}}, id="llama.cpp"),
        pytest.param(listing() | {"/api/ps": {"models": [{"name": "m:latest", "context_length": 4096}]}}, id="Ollama"),
        pytest.param(
            listing()
            | {
                "/api/v1/models": {
                    "models": [
                        {
                            "key": "m",
                            "max_context_length": 9999,
                            "loaded_instances": [{"config": {"context_length": 4096}}],
                        }
                    ]
                }
            },
            id="LM Studio",
        ),
    ],
)
async def test_the_window_comes_from_the_server(server, connect, pages):
    server.pages = pages
    assert (await connect().describe()).context_window == 4096


async def test_anthropic_lists_limits_and_levels(server, connect):
    able = {"thinking": YES, "effort": {"high": YES, "low": YES, "max": {"supported": False}}}
    server.pages = listing(max_input_tokens=900, max_tokens=80, capabilities=able)
    info = await connect("anthropic").describe()
    assert (info.context_window, info.output_limit, info.reasoning, info.efforts) == (900, 80, True, ("low", "high"))


async def test_the_settings_win_over_the_server(server, connect):
    pricing = {"prompt": "0.000002", "completion": "0.00001"}
    server.pages = listing(context_length=900, pricing=pricing, supported_parameters=["tools", "reasoning"])
    info = await connect().describe()
    assert (info.tools, info.efforts, info.reasoning_configured) == (True, ("low", "medium", "high"), False)
    assert info.cost(Usage(1000, 100, cache_read=1000)) == pytest.approx(0.005)
    own = {"options": {"chat_template_kwargs": {"enable_thinking": False}}, "restrictions": ["context_pack"]}
    info = await connect(context_window=5, prices=Prices(0, 0), tools=False, reasoning=False, **own).describe()
    assert (info.context_window, info.cost(Usage(9, 9)), info.tools, info.efforts) == (5, 0, False, ())
    assert (info.reasoning_configured, info.restrictions) == (True, ("context_pack",))


async def test_a_name_outside_the_catalogue_gives_levels_but_declares_nothing(connect):
    info = await connect(model="gpt-6-sol").describe()
    assert (info.efforts[0], info.reasoning, info.tools, info.in_catalogue) == ("low", None, None, False)


async def test_the_server_is_asked_once_more_after_it_has_loaded_the_model(server, connect):
    provider = connect()
    assert (await provider.describe()).context_window is None
    server.pages["/api/ps"] = {"models": [{"name": "m", "context_length": 4096}]}
    assert (await provider.describe()).context_window is None
    await ask(provider)
    assert (await provider.describe()).context_window == 4096
    server.fetched.clear()
    await provider.describe()
    assert server.fetched == []


async def test_a_request_does_not_wait_for_a_description(server, connect):
    hold = Hold()
    server.pages["/v1/models"] = Raw(hold, b'{"data": [{"id": "m", "context_length": 7}]}')
    provider = connect()
    describing = asyncio.create_task(provider.describe())
    await asyncio.to_thread(hold.reached.wait)
    await ask(provider)
    assert not describing.done()
    hold.release()
    assert (await describing).context_window == 7


async def test_the_catalogue_is_read_in_another_process_and_cached(server, connect, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url.removesuffix("/v1"))
    hosted = {"preset": "anthropic", "model": "claude-haiku-4-5", "url": "http://models.invalid/v1"}
    info = await connect(**hosted).describe()
    assert (info.in_catalogue, info.remote, info.reasoning, info.tools) == (True, True, True, True)
    assert info.context_window >= 200_000
    assert 0 < info.prices.cache_read < info.prices.input < info.prices.output
    assert "genai_prices" not in sys.modules
    monkeypatch.setattr(sys, "executable", "/no/python")
    assert await connect(**hosted).describe() == info
    assert not (await connect(**hosted | {"model": "claude-opus-4-6"}).describe()).in_catalogue


async def test_a_stranger_does_not_get_the_makers_prices():
    assert not (await catalogue.look_up(None, "https://models.invalid/v1", "claude-haiku-4-5")).found


def test_cost_follows_the_prompts_size_and_the_time_of_day():
    rates = (Rate(Prices(1, 2, 0.5, 4)), Rate(Prices(10, 20), above=100), Rate(Prices(3, 3), minute=60))
    cost = ModelInfo("chat", rates=rates).cost
    assert cost(Usage(80, 1000, cache_read=10, cache_write=10), at=0) == pytest.approx(2125e-6)
    assert cost(Usage(100, 1, cache_read=1), at=0) == pytest.approx(1030e-6)
    assert cost(Usage(200, 1), at=3_600_000) == pytest.approx(603e-6)
