"""Gathers a `ModelInfo`: from the settings, then the server, then the catalogue."""

import asyncio
import contextlib
from typing import Any, TypeVar, get_args

from axtui.config.models import Effort, Prices
from axtui.providers import catalogue, families
from axtui.providers.base import ProviderError
from axtui.providers.failures import Failure
from axtui.providers.info import ModelInfo, Rate
from axtui.providers.listing import model_entries
from axtui.providers.transport import Connection

T = TypeVar("T")

SERVER_PATIENCE = 5.0
_LEVELS: tuple[Effort, ...] = get_args(Effort)
_REASONING_OPTIONS = {"reasoning", "reasoning_effort", "thinking", "enable_thinking", "thinking_config", "effort"}


async def describe(connection: Connection) -> ModelInfo:
    endpoint = connection.endpoint
    own, model = endpoint.settings, endpoint.model
    facts, listed = await asyncio.gather(_ask_server(connection), _ask_catalogue(connection))
    family = families.efforts(model)
    # The catalogue has no capabilities. A model's name vouches for them only if the catalogue knows that name.
    vouched = listed.found and family is not None
    reasoning = _first(bool, own.reasoning, *_reasoning(facts), bool(family) if vouched else None)
    levels = _first(list, own.efforts, [] if reasoning is False else None, _efforts(facts))
    if levels is None and family is not None:
        levels = list(family)
    if levels is None and (own.reasoning or _takes(facts, "reasoning")):
        levels = ["low", "medium", "high"]
    prices = own.prices or _prices(facts)
    return ModelInfo(
        protocol=endpoint.protocol,
        remote=not endpoint.loopback,
        context_window=_count(own.context_window, _window(facts), listed.context_window),
        output_limit=_count(own.output_limit, *_output_limits(facts)),
        rates=(Rate(prices),) if prices else listed.rates,
        reasoning=reasoning,
        tools=_first(bool, own.tools, *_tools(facts), True if vouched else None),
        efforts=None if levels is None else tuple(level for level in _LEVELS if level in levels),
        in_catalogue=listed.found,
        restrictions=tuple(own.restrictions or ()),
        reasoning_configured=_sets_reasoning(own.options),
    )


async def _ask_catalogue(connection: Connection) -> catalogue.Entry:
    endpoint = connection.endpoint
    if endpoint.loopback or (endpoint.nearby and not endpoint.preset.catalogue):
        return catalogue.Entry("")
    return await catalogue.look_up(endpoint.preset.catalogue, endpoint.shown_url, endpoint.model)


async def _ask_server(connection: Connection) -> dict[str, Any]:
    """The model's entry in the server's list, with what a local server's own API adds."""
    endpoint = connection.endpoint
    facts: dict[str, Any] = {}
    with contextlib.suppress(ProviderError, TimeoutError):
        async with asyncio.timeout(SERVER_PATIENCE):
            entries = await model_entries(connection)
            facts = entries.get(endpoint.model, {})
            if endpoint.nearby and not _window(facts):
                facts |= await _ask_local_server(connection)
    return facts


async def _ask_local_server(connection: Connection) -> dict[str, Any]:
    """These load a model with a smaller window than it was trained for, and only their own APIs give it."""
    endpoint = connection.endpoint
    names = (endpoint.model, f"{endpoint.model}:latest")
    for path in ("/props", "/api/ps", "/api/v1/models"):  # llama.cpp, Ollama, LM Studio
        try:
            page = await connection.get(endpoint.url(path, from_root=True))
        except Failure:
            continue
        entries = _first(list, _at(page, "models")) or []
        for facts in (page, *(entry for entry in entries if (_at(entry, "name") or _at(entry, "key")) in names)):
            if window := _count(
                _at(facts, "default_generation_settings", "n_ctx"),
                _at(facts, "loaded_instances", 0, "config", "context_length"),
                _at(facts, "context_length"),
            ):
                return {**facts, "context_length": window}
    return {}


def _window(facts: dict[str, Any]) -> int | None:
    names = ("context_length", "max_model_len", "max_input_tokens", "context_window", "max_context_length")
    return _count(*map(facts.get, names))


def _output_limits(facts: dict[str, Any]) -> list[Any]:
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return [*map(facts.get, names), _at(facts, "top_provider", "max_completion_tokens")]


def _reasoning(facts: dict[str, Any]) -> list[Any]:
    able = facts.get("capabilities")
    return [_takes(facts, "reasoning"), _at(able, "thinking", "supported"), _at(able, "reasoning")]


def _tools(facts: dict[str, Any]) -> list[Any]:
    able = facts.get("capabilities")
    from_template = _at(facts, "chat_template_caps", "supports_tools")
    return [_takes(facts, "tools"), _at(able, "function_calling"), _at(able, "trained_for_tool_use"), from_template]


def _efforts(facts: dict[str, Any]) -> list[Effort] | None:
    return [level for level in _LEVELS if _at(facts, "capabilities", "effort", level, "supported")] or None


def _takes(facts: dict[str, Any], parameter: str) -> bool | None:
    parameters = facts.get("supported_parameters")
    return parameter in parameters if isinstance(parameters, list) else None


def _prices(facts: dict[str, Any]) -> Prices | None:
    """OpenRouter's, which are strings in dollars a token, and negative when they vary."""
    names = {"input": "prompt", "output": "completion", "cache_read": "input_cache_read"}
    names["cache_write"] = "input_cache_write"
    try:
        given = facts["pricing"]
        return Prices(**{ours: float(given[theirs]) * 1e6 for ours, theirs in names.items() if theirs in given})
    except (KeyError, TypeError, ValueError):
        return None


def _sets_reasoning(options: dict[str, Any]) -> bool:
    nested = (value for value in options.values() if isinstance(value, dict))
    return not _REASONING_OPTIONS.isdisjoint(options) or any(map(_sets_reasoning, nested))


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _first(kind: type[T], *values: object) -> T | None:
    return next((value for value in values if isinstance(value, kind)), None)


def _count(*values: object) -> int | None:
    return next((value for value in values if type(value) is int and value > 0), None)
