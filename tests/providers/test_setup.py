"""Presets, keys, model settings and the model list."""

import pytest

from axtui.config.datafile import check
from axtui.config.models import ProviderSettings
from axtui.config.settings import Settings
from axtui.errors import Invalid
from axtui.providers.base import ProviderError
from axtui.providers.connect import list_models, open_provider
from axtui.providers.endpoint import resolve
from axtui.providers.keys import keys_file, save_key, secrets
from axtui.providers.presets import presets, shipped
from tests.providers.kit import ask, every_protocol


def settings(**values):
    return check(values, Settings, "test")


@pytest.mark.parametrize("name", ["openai", "anthropic", "openrouter", "deepseek", "groq", "mistral", "gemini"])
def test_a_hosted_preset_needs_its_usual_variable_alone(name, monkeypatch):
    variable, chosen = f"{name.upper()}_API_KEY", Settings(model=f"{name}/maker/id")
    with pytest.raises(ProviderError, match=variable):
        open_provider(chosen)
    monkeypatch.setenv(variable, " sk-1234\n")
    endpoint = resolve(chosen)
    assert (endpoint.model, endpoint.key, open_provider(chosen).name) == ("maker/id", "sk-1234", f"{name}/maker/id")
    assert endpoint.base_url.startswith("https://")
    assert "sk-1234" not in repr(endpoint)


@pytest.mark.parametrize("name", ["ollama", "llamacpp", "lmstudio", "vllm"])
def test_a_local_preset_needs_no_key(name):
    assert open_provider(Settings(model=f"{name}/id")).name == f"{name}/id"
    assert presets(Settings())[name].key_variable is None


def test_shipped_presets_are_valid_settings():
    assert presets(settings(providers=shipped())) == presets(Settings())


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({}, "No model is set"),
        ({"model": "ollama/"}, "No model is set"),
        ({"model": "antropic/x"}, 'did you mean "anthropic"'),
        ({"model": "m", "base_url": "localhost:8080"}, "should look like"),
        ({"model": "m", "base_url": "http://localhost:port"}, "should look like"),
        ({"model": "own/m", "providers": {"own": {}}}, "needs a .base_url"),
    ],
)
def test_incomplete_settings_say_what_to_change(values, words):
    with pytest.raises(ProviderError, match=words):
        open_provider(settings(**values))


@pytest.mark.parametrize("entry", [{"context_window": 0}, {"retries": -1}, {"options": {"messages": []}}])
def test_senseless_model_settings_are_refused(entry):
    with pytest.raises(Invalid, match=r"models\.m"):
        settings(models={"m": entry})


def test_model_settings_combine_from_general_to_exact():
    models = {
        "ollama/a": {"retries": 1, "options": {"top_p": 1}},
        "ollama/*": {"retries": 2, "context_window": 9, "options": {"seed": 1}},
        "*": {"context_window": 5, "tools": True},
        "vllm/*": {"tools": False},
    }
    own = resolve(settings(model="ollama/a", models=models)).settings
    assert (own.retries, own.context_window, own.tools, own.options) == (1, 9, True, {"seed": 1, "top_p": 1})


def test_a_key_goes_only_to_its_own_host(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    save_key("https://api.openai.com/v1", "sk-saved")
    moved = {"openai": ProviderSettings(base_url=server.url)}
    assert resolve(Settings(model="openai/gpt-5", base_url=server.url)).key == ""
    assert resolve(Settings(model="openai/gpt-5", providers=moved)).key == ""
    assert resolve(Settings(model="gpt-5", base_url="https://api.openai.com/v1/")).key == "sk-openai"
    monkeypatch.setenv("AXTUI_API_KEY", "sk-own")
    assert resolve(Settings(model="groq/x")).key == resolve(Settings(model="ollama/x")).key == ""


async def test_a_users_own_preset(server, monkeypatch):
    server.key = "sk-work"
    monkeypatch.setenv("WORK_KEY", "sk-work")
    work = {
        "base_url": server.url[:-3],
        "protocol": "anthropic",
        "key_variable": "WORK_KEY",
        "headers": {"X-Team": "a"},
    }
    chosen = settings(model="work/m", providers={"work": work})
    provider = open_provider(chosen)
    await ask(provider)
    await provider.aclose()
    assert (server.requests[0].protocol, server.requests[0].headers["x-team"]) == ("anthropic", "a")
    assert secrets(chosen) == {"WORK_KEY": "sk-work"}


@every_protocol
async def test_a_saved_key_is_private_and_is_used(server, connect, protocol):
    server.key = "sk-saved"
    save_key("http://other.invalid/v1", "sk-other")
    keys_file().chmod(0o644)
    save_key(server.url + "/", "sk-saved\n")
    assert keys_file().stat().st_mode & 0o777 == 0o600
    assert (await ask(connect(protocol, url=server.url + "/chat/completions"))).stop == "stop"


def test_secrets_are_the_set_variables_and_the_saved_keys(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "g")
    monkeypatch.setenv("AXTUI_API_KEY", "a")
    monkeypatch.setenv("OPENAI_API_KEY", "")
    keys_file().parent.mkdir(parents=True)
    keys_file().write_bytes(b'\xef\xbb\xbf{ // mine\r\n"http://a.invalid": "s",}')
    assert secrets(Settings()) == {"GROQ_API_KEY": "g", "AXTUI_API_KEY": "a", "http://a.invalid": "s"}


def test_a_bad_key_or_key_file_is_refused_and_nothing_is_lost():
    with pytest.raises(ProviderError, match="Copy it again"):
        save_key("http://a.invalid", "sk-one\ntwo")
    keys_file().parent.mkdir(parents=True)
    keys_file().write_text('{"http://a.invalid": "s"')
    with pytest.raises(Invalid, match=r"keys\.json"):
        save_key("http://b.invalid", "t")
    assert keys_file().read_text() == '{"http://a.invalid": "s"'


async def test_the_model_list(server):
    server.key = "typed"
    server.pages["/v1/models"] = {"data": [{"id": "models/b"}, {"id": "a"}]}
    preset = Settings(model="gemini/", providers={"gemini": ProviderSettings(base_url=server.url)})
    assert await list_models(Settings(base_url=server.url), "typed") == ["a", "models/b"]
    assert await list_models(preset, "typed") == ["a", "b"]
    with pytest.raises(ProviderError, match="Check the key you entered"):
        await list_models(preset, "wrong")
    server.pages["/v1/models"] = {"hello": 1}
    with pytest.raises(ProviderError, match="not a list of models"):
        await list_models(preset, "typed")
