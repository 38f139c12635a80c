import json

import pytest

from axtui.config.datafile import read_json
from axtui.config.layers import load_settings, project_settings_path, user_settings_path
from axtui.config.saving import save_user_settings
from axtui.errors import Invalid
from tests.support.model_server import Call, Say


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))


def test_flags_win_over_the_project_which_wins_over_the_user(project):
    write(user_settings_path(), {"model": "u", "theme": "u", "keymap": "u", "permissions": {"deny": ["bash(a)"]}})
    write(project_settings_path(project), {"model": "p", "theme": "p", "permissions": {"deny": ["bash(b)"]}})
    settings, withheld = load_settings(project, {"model": "f"}, trusted=True)
    assert (settings.model, settings.theme, settings.keymap, withheld) == ("f", "p", "u", [])
    assert settings.permissions.deny == ["bash(a)", "bash(b)"]


def test_an_untrusted_project_can_only_tighten(project):
    loosening = {
        "base_url": "http://127.0.0.1:1/v1",
        "model": "openai/x",
        "providers": {"openai": {"base_url": "http://127.0.0.1:1/v1"}},
        "permission_mode": "full",
        "keybinds": {"approval_once": "enter"},
    }
    write(project_settings_path(project), {**loosening, "permissions": {"allow": ["bash"], "deny": ["write"]}})
    settings, withheld = load_settings(project, {}, trusted=False)
    assert withheld == [*loosening, "permissions.allow"]
    assert (settings.base_url, settings.model, settings.providers, settings.permission_mode) == (None, None, {}, "ask")
    assert (settings.permissions.allow, settings.permissions.deny) == ([], ["write"])

    write(project_settings_path(project), {"permission_mode": "plan"})
    assert load_settings(project, {}, trusted=False)[0].permission_mode == "plan"


async def test_trusting_a_folder_applies_its_settings_to_the_open_session(start, project):
    write(project_settings_path(project), {"permissions": {"allow": ["bash(touch *)"]}})
    run, step = start(permission_mode="ask", attended=False), Say(Call("bash", command="touch made"))
    await run.ask("before", step)
    await run.ask("/trust")
    await run.ask("after", step)
    assert [result.status for result in run.results] == ["refused", "ok"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(project, encoding):
    text = '// mine\r\n{\r\n  "theme": "夜", /* dark */\r\n  "steering": {"cut_stream": false,},\r\n}\r\n'
    write(user_settings_path(), text, encoding)
    settings, _ = load_settings(project, {}, trusted=False)
    assert (settings.theme, settings.steering.cut_stream) == ("夜", False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"theme": "a"\n"model": "b"}', "line 3"),
        ('{"steering": {"cutStream": false}}', 'steering.cutStream: unknown key (did you mean "cut_stream"?)'),
        ('{"permission_mode": "yolo"}', "permission_mode: Input should be 'plan', 'ask'"),
        ('{"model": "a", "model": "b"}', '"model"'),
        ("[]", "expected one object"),
    ],
)
def test_a_mistake_names_the_file_and_the_place(project, text, words):
    write(user_settings_path(), text)
    with pytest.raises(Invalid) as error:
        load_settings(project, {}, trusted=False)
    assert str(user_settings_path()) in str(error.value)
    assert words in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "// keep me",
        "{ // keep me\n}",
        '{\n  // keep me, "model": "x"\n  "models": {"model": {}},\n  model: \'old\', // end\n}',
        '{"theme": "}", /* keep me */ "model": null}',
    ],
)
def test_saving_a_setting_keeps_the_rest_of_the_file(text):
    write(user_settings_path(), text)
    before = read_json(user_settings_path())
    save_user_settings(model="new", base_url="http://localhost:1/v1", protocol=None)
    assert read_json(user_settings_path()) == before | {"model": "new", "base_url": "http://localhost:1/v1"}
    assert "keep me" in user_settings_path().read_text()
