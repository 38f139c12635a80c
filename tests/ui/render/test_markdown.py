import random
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from axtui.ui.render.blocks import PIECE
from axtui.ui.render.markdown import Document, code_blocks
from axtui.ui.render.markdown_scan import CODE_RUN, Scanner
from axtui.ui.render.text import row_cells, row_text
from axtui.ui.theme import Palette, load_theme

SAMPLE = f"""# Title

Some **bold**, *slanted* and `code`, with [a link](https://example.com).
Underlined
---
1. first
   - nested 你好
   - [x] done

   ```python
   def f():
   \treturn '''a
   b'''
   ```
2. second

> quoted
lazy
> > deeper

| a | b |
|:-:|--:|
| 1 | `x \\| y` |
| a much longer cell | 2 |

    indented

    code
***
{"long " * (PIECE // 4)}
~~~js
{"let x = 1 /* one */" + chr(10) + "f(x)"}
"""


@pytest.fixture
def palette():
    return Palette(load_theme("dark"))


def rows(document, palette, width=40):
    return [line.row for block in document.whole() for line in block.lines(width, palette)]


def rendered(text, palette, width=40, finished=True):
    return rows(Document().update(text, finished), palette, width)


def shown(text, palette, width=40, finished=True):
    return [row_text(row)[3:].rstrip() for row in rendered(text, palette, width, finished)]


def style_of(word, drawn):
    return next(segment.style for row in drawn for segment in row if word in segment.text)


@pytest.mark.parametrize("text", [SAMPLE, SAMPLE.replace("\n", "\r\n")], ids=["lf", "crlf"])
@pytest.mark.parametrize("most", [1, 7, 300])
def test_streamed_output_equals_a_one_shot_render(text, most, palette):
    document, size, rng = Document(), 0, random.Random(most)
    while size < len(text):
        size += rng.randint(1, most)
        blocks = list(document.update(text[:size], False).whole())
        if most > 1:
            assert blocks == list(Document().update(text[:size], False).whole())
    assert rows(document.update(text, True), palette) == rendered(SAMPLE, palette)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A #\ntext\nmore", ["A", "text", "more"]),
        ("- a\n  - b\n\n  c\n- d", ["• a", "  ◦ b", "", "  c", "• d"]),
        ("9. a\n10) b\n-\n  c", ["9. a", "10) b", "• c"]),
        ("It was\n1999. A year", ["It was", "1999. A year"]),
        ("> a\n>\n> - b\n\nc", ["│ a", "│", "│ • b", "", "c"]),
        ("<b>x</b> [bold] snake_case_name 2 * 3", ["<b>x</b> [bold] snake_case_name 2 * 3"]),
        ("[a](http://b.c) <http://d.e>", ["a (http://b.c) http://d.e"]),
        ("&#x202e; \x1b[2J &lt;", ["<U+202E> ␛[2J <"]),
        ("a | b\n--|--:\nxx | 1 | 2\nyyy", ["a   │     b", "────┼──────", "xx  │ 1 | 2", "yyy │"]),
    ],
)
def test_blocks(text, expected, palette):
    assert shown(text, palette) == expected


def test_a_table_too_wide_for_columns_loses_no_cell(palette):
    text = "|alpha|bravo|charlie|\n|-|-|-|\n|first one|second one|third one|"
    assert shown(text, palette, 24)[4:7] == ["alpha: first one", "bravo: second one", "charlie: third one"]


def test_markup_is_styled_before_it_is_closed(palette):
    assert shown("a **bol", palette, finished=False) == ["a bol"]
    assert style_of("bol", rendered("a **bol", palette, finished=False)).bold
    assert shown("a `co", palette, finished=False) == ["a co"]
    assert shown("a **bol", palette) == ["a **bol"]


def test_a_line_of_unknown_meaning_is_held_back(palette):
    assert shown("text\n-", palette, finished=False) == ["text"]
    assert shown("```\nx\n``", palette, finished=False)[1:] == ["  x"]


@pytest.mark.parametrize("finished", [False, True])
def test_a_string_keeps_its_colour_over_many_lines(finished, palette):
    text = '```python\nx = """\n' + "for\n" * (CODE_RUN + 5) + '"""\nwhile y: pass\n'
    drawn = rendered(text, palette, finished=finished)
    assert {segment.style.color for row in drawn for segment in row if "for" in segment.text} == {palette.string.color}
    assert style_of("while", drawn).color == palette.keyword.color


def test_a_finished_block_is_lexed_with_its_neighbours(palette):
    assert style_of("done", rendered('```sh\necho "one\ndone"\n```', palette)).color == palette.string.color


@pytest.mark.parametrize("width", [8, 20, 50, 200])
def test_no_row_is_wider_than_the_screen(width, palette):
    assert max(map(row_cells, rendered(SAMPLE + "~~~\n" + "> - " * 40 + "deep", palette, width))) <= width


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE,
        "````md\n```py\nx\n```\n````",
        "> ```sh\n> a\n>\n>   b\n> ```",
        "- ```\n  a\n\n  b  \n  ```",
        "  ```c\n  a\n   b\n c\n     ```\n```",
        "```\n" + "word " * PIECE + "\n```",
        "``` a ` b\ntext",
    ],
    ids=range(7),
)
def test_code_is_the_source_that_markdown_it_finds(text):
    tokens = [token for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block")]
    assert code_blocks(text) == [(token.info, token.content.removesuffix("\n")) for token in tokens]


@pytest.mark.parametrize(("start", "line"), [("```py\n", "x = 1\n"), ("", "- item\n"), ("|a|\n|-|\n", "|b|\n")])
def test_a_line_is_scanned_once_however_long_its_block(start, line, monkeypatch):
    fed, feed = [], Scanner.feed
    monkeypatch.setattr(Scanner, "feed", lambda scanner, text: (fed.append(text), feed(scanner, text)))
    document = Document()
    for count in range(1, 301):
        document.update(start + line * count, False).whole()
    assert len(fed) == 300 + start.count("\n")


def test_the_parsers_load_only_when_they_are_needed():
    program = """
import sys
import axtui.ui.transcript
from axtui.ui.render.markdown import Document
from axtui.ui.theme import Palette, load_theme

def loaded(text):
    for block in Document().update(text, True).whole():
        block.lines(80, Palette(load_theme("dark")))
    print([name for name in ("markdown_it", "pygments.lexers", "pydantic") if name in sys.modules])

loaded("# plain words")
import pygments.plugin
pygments.plugin.iter_entry_points = None
loaded("**bold**\\n```no-such-language\\nx\\n```")
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["[]", "['markdown_it', 'pygments.lexers']"]
