"""Emphasis, code and links within a Markdown block, by markdown-it, which is imported on first use."""

import functools
import re
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from axtui.ui.render.blocks import Loader
from axtui.ui.render.text import Row, clean
from axtui.ui.theme import Palette

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKUP = re.compile(r"[*`\[<\\]|~~|&[#\w]+;|(?<!\w)_")
_EMPHASIS = {
    "strong_open": Style(bold=True),
    "em_open": Style(italic=True),
    "s_open": Style(strike=True),
}
_UNDERLINE = Style(underline=True)


@functools.cache
def _parser(preset: str) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    rules = ["escape", "backticks", "strikethrough", "emphasis", "link", "image", "autolink", "entity"]
    parser = MarkdownIt(preset, {"maxNesting": 6}).enable(rules)
    # An address is shown as it was written, and never opened.
    parser.normalizeLink = parser.normalizeLinkText = lambda url: url  # type: ignore[method-assign,assignment]
    return parser


_PARSER = (_parser, "zero")


def inline_loader(text: str) -> Loader | None:
    return _PARSER if _MARKUP.search(text) else None


def inline(text: str, style: Style, palette: Palette) -> Row:
    """Clean segments, which may hold newlines. HTML stays text."""
    text = clean(text)
    if not _MARKUP.search(text):
        return [Segment(text, style)]
    row: Row = []
    styles, address, link_start = [style], "", 0
    parser = _parser(_PARSER[1])
    for token in parser.inline.parse(text, parser, {}, []):
        kind = token.type
        if kind in _EMPHASIS:
            styles.append(styles[-1] + _EMPHASIS[kind])
        elif kind == "link_open":
            styles.append(styles[-1] + _UNDERLINE)
            address, link_start = str(token.attrs["href"]), len(row)
        elif token.nesting < 0:
            styles.pop()
            if kind == "link_close" and "".join(each.text for each in row[link_start:]) != address.removeprefix(
                "mailto:"
            ):
                row.append(Segment(f" ({clean(address)})", palette.muted))
        elif kind == "code_inline":
            row.append(_code(token.content, styles[-1], palette))
        elif kind == "image":
            row.append(Segment(clean(f"{token.content or 'image'} ({token.attrs['src']})"), palette.muted))
        elif token.content:
            # An entity can name a control character.
            row.append(Segment(clean(token.content), styles[-1]))
    return row


def _code(text: str, around: Style, palette: Palette) -> Segment:
    if palette.type.color == palette.text.color == palette.accent.color:  # there is no colour to set it apart
        return Segment(f"`{text}`", around)
    return Segment(text, around + (palette.accent if palette.type == palette.text else palette.type))


def close_open_marks(text: str) -> str:
    """Ends the code span or bold text that is still arriving, so that it is styled and not shown as marks."""
    if text.count("`") % 2:
        text = text[:-1] if text.endswith("`") else text + "`"
    if "**" in text and "".join(text.split("`")[::2]).count("**") % 2:
        text = text.rstrip()
        text = text[:-2] if text.endswith("**") else text.removesuffix("*") + "**"
    return text
