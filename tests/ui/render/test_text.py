import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from axtui.ui.render.text import clean, fit, row_text, settle_output, wrap

FAMILY = "👨\u200d👩\u200d👧"
GRAPHEMES = ["a", "b", " ", "你", "e\u0301", FAMILY, "🇳🇴", "❤\ufe0f", "👍🏽"]


def wrapped(text, width):
    return [row_text(row) for row in wrap([Segment(text)], width)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone", "␛[2Jgone"),
        ("a\rb\x07\x7f", "a␍b␇␡"),
        ("\x9b31m", "<U+009B>31m"),
        ("if \u202eadmin", "if <U+202E>admin"),
        ("\ud83d", "<U+D83D>"),
        ("a\tb\r\n\tc", "a   b\n    c"),
        (f"[bold] {FAMILY} می\u200cروم", f"[bold] {FAMILY} می\u200cروم"),
    ],
)
def test_clean_shows_what_a_terminal_would_obey(text, shown):
    assert clean(text) == shown


def test_output_loses_colours_and_keeps_the_last_redraw():
    output = "\x1b[1;32mok\x1b[0m\r\n10%\r\x1b[K100%\r\n\x1b]0;title\x07end\x1b"
    assert clean(settle_output(output)) == "ok\n100%\nend␛"


def test_wrap_breaks_between_words_and_at_newlines():
    assert wrapped("one two three\n\n  indented words", 10) == ["one two", "three", "", "  indented", "words"]
    assert wrapped("abcdefghij", 4) == ["abcd", "efgh", "ij"]
    assert wrapped("a 你好世界", 6) == ["a 你好", "世界"]


def test_wrap_keeps_styles_across_a_break():
    bold = Style(bold=True)
    assert wrap([Segment("one "), Segment("two three", bold)], 8) == [
        [Segment("one "), Segment("two", bold)],
        [Segment("three", bold)],
    ]


def test_a_grapheme_wider_than_the_row_is_kept_whole():
    assert wrapped(f"你{FAMILY}a", 1) == ["你", FAMILY, "a"]


@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(GRAPHEMES), max_size=30), st.integers(2, 12))
def test_wrap_loses_nothing_and_splits_no_grapheme(graphemes, width):
    rows = wrapped("".join(graphemes), width)
    assert all(cell_len(row) <= width for row in rows)
    assert "".join(rows).replace(" ", "") == "".join(graphemes).replace(" ", "")
    assert all(sum(row.count(each) for row in rows) == graphemes.count(each) for each in GRAPHEMES if each != " ")


def test_fit_ends_with_an_ellipsis():
    row = [Segment("ab"), Segment("你好")]
    assert [row_text(fit(row, width)) for width in (6, 5, 4, 1, 0)] == ["ab你好", "ab你…", "ab…", "…", ""]
