"""Themes: the colours in a theme file, as Rich styles."""

import os
import re
from dataclasses import fields

from rich.style import Style

from axtui.config.datafile import Strict, load_named, quick_dataclass

DEFAULT = "default"
_HUES = "black|red|green|yellow|blue|magenta|cyan|white"
_COLOUR = re.compile(f"#[0-9a-fA-F]{{3}}|#[0-9a-fA-F]{{6}}|{DEFAULT}|(bright_)?({_HUES})")


@quick_dataclass
class Theme(Strict):
    dark: bool
    background: str
    surface: str
    selection: str
    border: str
    text: str
    muted: str
    accent: str
    success: str
    warning: str
    error: str
    # Backgrounds of a diff's lines and of the words that changed in them.
    added: str | None = None
    added_word: str | None = None
    removed: str | None = None
    removed_word: str | None = None
    # Syntax.
    keyword: str | None = None
    string: str | None = None
    number: str | None = None
    function: str | None = None
    type: str | None = None
    comment: str | None = None

    def __post_init__(self) -> None:
        for key, colour in self.colours().items():
            if not _COLOUR.fullmatch(colour):
                raise ValueError(
                    f'{key}: "{colour}" is not a colour. Write "#rrggbb", "{DEFAULT}", '
                    'or one of the terminal\'s colours, such as "blue" or "bright_blue".'
                )
            if len(colour) == len("#rgb") and colour[0] == "#":
                setattr(self, key, "#" + "".join(digit * 2 for digit in colour[1:]))

    def colours(self) -> dict[str, str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: value for key, value in values.items() if isinstance(value, str)}


def load_theme(name: str) -> Theme:
    """The named theme, or under `NO_COLOR` one that leaves every colour to the terminal."""
    theme = load_named("themes", name, Theme)
    if os.environ.get("NO_COLOR"):
        return Theme(theme.dark, **dict.fromkeys(theme.colours(), DEFAULT))
    return theme


def _fill(colour: str | None, otherwise: Style) -> Style:
    return otherwise if colour in (None, DEFAULT) else Style(bgcolor=colour)


class Palette:
    """A theme as Rich styles. Where it has no colour to tell two things apart, an attribute does."""

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.background = Style(bgcolor=theme.background)
        self.surface = Style(bgcolor=theme.surface)
        self.selection = _fill(theme.selection, Style(reverse=True))
        self.border = Style(color=theme.border)
        self.text = Style(color=theme.text)
        self.muted = Style(color=theme.muted, dim=theme.muted == DEFAULT or None)
        self.accent = Style(color=theme.accent)
        self.success = Style(color=theme.success)
        self.warning = Style(color=theme.warning)
        self.error = Style(color=theme.error)
        self.bold = Style(bold=True)
        self.base = self.background + self.text
        self.prompt = self.text if theme.surface != theme.background else self.text + self.bold

        self.added = _fill(theme.added, self.success)
        self.removed = _fill(theme.removed, self.error)
        self.added_word = self.text + self.bold + _fill(theme.added_word, self.success + Style(underline=True))
        self.removed_word = self.text + self.bold + _fill(theme.removed_word, self.error + Style(underline=True))

        self.keyword = Style(color=theme.keyword or theme.accent)
        self.string = Style(color=theme.string or theme.success)
        self.number = Style(color=theme.number or theme.warning)
        self.function = Style(color=theme.function or theme.text)
        self.type = Style(color=theme.type or theme.text)
        self.comment = self.muted if theme.comment in (None, DEFAULT) else Style(color=theme.comment)

        self.match = self.warning + self.selection + Style(underline=True)
        self.current_match = self.warning + self.background + Style(reverse=True, bold=True)
