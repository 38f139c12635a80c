import json
import re

import pytest
from textual.color import Color

from axtui.config.datafile import load, named_files
from axtui.config.saving import save_user_settings
from axtui.errors import Invalid
from axtui.paths import config_dir, shipped_dir
from axtui.ui.render.diff import diff_rows
from axtui.ui.theme import Palette, Theme, load_theme
from tests.support.model_server import Say
from tests.ui.transcript.stage import assistant, lines, transcript_of

SHIPPED = sorted(path.stem for path in shipped_dir("themes").glob("*.json"))
INKS = ["text", "muted", "accent", "success", "warning", "error"]
SYNTAX = ["keyword", "string", "number", "function", "type", "comment"]
PAIRS = [
    *((ink, paper) for ink in INKS for paper in ("background", "surface", "selection", "added", "removed")),
    *((ink, paper) for ink in SYNTAX for paper in ("background", "surface", "selection", "added", "removed")),
    ("text", "added_word"),
    ("text", "removed_word"),
]


def luminance(colour):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def save_theme(**changes):
    core = {key: value for key, value in load_theme("dark").colours().items() if key not in SYNTAX and "_" not in key}
    path = config_dir() / "themes" / "mine.json"
    path.parent.mkdir(parents=True)
    path.write_text("// Mine\n" + json.dumps({"dark": True, **core, **changes}), encoding="utf-8-sig")
    return path


def test_shipped_themes_pass_the_checks_that_a_users_must():
    assert len(SHIPPED) >= 6 and {"dark", "light", "high-contrast", "terminal"} <= set(SHIPPED)
    for name, path in named_files("themes").items():
        assert load(path, Theme) == load_theme(name)


@pytest.mark.parametrize("name", [name for name in SHIPPED if name != "terminal"])
def test_text_meets_wcag_contrast(name):
    colours, least = load_theme(name).colours(), 7 if name == "high-contrast" else 4.5
    ratios = {(ink, paper): contrast(colours[ink], colours[paper]) for ink, paper in PAIRS}
    assert {pair: ratio for pair, ratio in ratios.items() if ratio < least} == {}


def test_the_terminal_theme_names_no_colour_of_its_own():
    assert not any(colour.startswith("#") for colour in load_theme("terminal").colours().values())


def test_a_users_theme_needs_only_the_main_colours():
    save_theme(accent="#f0a", error="bright_red")
    palette = Palette(load_theme("mine"))
    assert palette.keyword.color.name == "#ff00aa"
    assert palette.error.color.number == 9


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"accent": "bleu"}, 'accent: "bleu" is not a colour'),
        ({"acent": "red"}, "acent: unknown key"),
        ({"text": 5}, "text"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(changes, problem):
    path = save_theme(**changes)
    with pytest.raises(Invalid) as raised:
        load_theme("mine")
    assert str(raised.value).startswith(f"{path}: {problem}")


async def test_without_colour_attributes_and_marks_carry_the_meaning(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    palette = Palette(load_theme("dark"))
    assert palette.selection.reverse and palette.muted.dim
    added = diff_rows("@@ -1 +1 @@\n-same old\n+same new\n", 40, palette)[1]
    assert [segment.text for segment in added if segment.style.underline] == ["new"]
    async with transcript_of([assistant("run `ls`\n```\ncode\n```")]) as (view, _):
        assert lines(view) == ["run `ls`", "│", "│ code"]


@pytest.mark.parametrize(("theme", "environment"), [("terminal", {}), ("dark", {"NO_COLOR": "1"})])
def test_no_colour_of_axtuis_own_reaches_the_terminal(terminal, server, theme, environment):
    save_user_settings(theme=theme)
    server.script(Say("# Title\n```python\nimport os\n```\nThe end."))
    codes = b";".join(re.findall(rb"\x1b\[([\d;]*)m", terminal("hi", environment=environment).shows("The end.").output))
    colours = {int(code) for code in codes.split(b";") if code and int(code) >= 30} - {39, 49}
    assert not colours & {38, 48} and bool(colours) != bool(environment)
