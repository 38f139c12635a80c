import pytest

from axtui.ui.render.diff import DiffLine, diff_rows
from axtui.ui.render.text import row_cells, row_text
from axtui.ui.theme import Palette, load_theme

DIFF = """--- a/app.py
+++ b/app.py
@@ -9,2 +9,2 @@
 import os
-size = limit(10)
+size = limit(20)
@@ -40 +40 @@
--- a dashed line
+++ a plus line
\\ No newline at end of file
"""


@pytest.fixture
def palette():
    return Palette(load_theme("dark"))


def shown(diff, palette, width=40):
    return [row_text(row).rstrip() for row in diff_rows(diff, width, palette)]


def test_lines_have_numbers_and_signs(palette):
    assert shown(DIFF, palette) == [
        "  9   import os",
        " 10 - size = limit(10)",
        " 10 + size = limit(20)",
        "  ⋮",
        " 40 - -- a dashed line",
        " 40 + ++ a plus line",
        "\\ No newline at end of file",
    ]


def test_syntax_is_coloured_and_only_changed_words_are_marked(palette):
    rows = diff_rows(DIFF, 40, palette)
    assert [each.text.strip() for each in rows[0] if each.style.color == palette.keyword.color] == ["import"]
    assert [each.text for each in rows[1] if each.style.bgcolor == palette.removed_word.bgcolor] == ["10"]
    assert [each.text for each in rows[2] if each.style.bgcolor == palette.added_word.bgcolor] == ["20"]


@pytest.mark.parametrize("width", [12, 30, 120])
def test_nothing_is_hidden(width, palette):
    line = "\t你好 " * 20 + "x" * 7000 + "\x1b[8m; rm"
    rows = diff_rows(f"@@ -0,0 +1 @@\n+{line}\nnot part of a hunk", width, palette)
    assert max(map(row_cells, rows)) <= width
    seen = "".join(map(row_text, rows)).replace(" ", "")
    assert seen.endswith("你好" * 20 + "x" * 7000 + "␛[8m;rmnotpartofahunk")


def test_a_carriage_return_shows_only_where_it_is_the_change(palette):
    assert shown("@@ -1,2 +1,2 @@\n a\r\n-b\r\n+b\n", palette) == [" 1   a", " 2 - b␍", " 2 + b"]


def test_several_files_are_named(palette):
    second = "--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
    assert {"app.py", "old.txt"} <= set(shown(DIFF + second, palette))


def test_only_the_rows_that_are_read_are_styled(palette, monkeypatch):
    styled, lines = [], DiffLine.lines
    monkeypatch.setattr(DiffLine, "lines", lambda block, *rest: styled.append(block) or lines(block, *rest))
    rows = diff_rows("@@ -0,0 +1,10000 @@\n" + "+x\n" * 10000, 40, palette)
    assert len(rows) == 10000
    assert row_text(rows[-3:][2]).rstrip() == " 10000 + x"
    assert len(styled) == 3
