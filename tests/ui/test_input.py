import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual import events

from axtui.config.datafile import load, named_files
from axtui.ui.actions import ACTIONS, ACTIVE_TOGETHER
from axtui.ui.driver import InputDecoder
from axtui.ui.editing.field import Field
from axtui.ui.keymap import Keymap, KeymapFile
from axtui.ui.render.text import row_cells, row_text
from axtui.ui.theme import Palette, load_theme


def decoded(*chunks):
    decoder = InputDecoder()
    found = [event for chunk in chunks for event in decoder.feed(chunk)] + decoder.give_up()
    return [("paste", e.text) if isinstance(e, events.Paste) else (e.key, e.character) for e in found]


@pytest.mark.parametrize("sequence", [b"\x1b[13;2u", b"\x1b[27;2;13~", b"\n", b"\x1b\r"])
def test_each_way_to_ask_for_a_new_line(sequence):
    [(key, _)] = decoded(sequence)
    assert Keymap("default", {}, ACTIONS, ACTIVE_TOGETHER).action(key, ["composer", "editor"]).id == "input_newline"


@pytest.mark.parametrize("text", ["你好", "今天天气很好我们去公园散步", " "])
def test_an_input_method_commits_exactly_its_characters(text):
    sequence = f"\x1b[49;;{':'.join(str(ord(character)) for character in text)}u"
    assert "".join(character for _, character in decoded(sequence.encode())) == text


def test_space_under_the_kitty_protocol():
    assert decoded(b"\x1b[32u") == [("space", " ")]


def test_two_escapes_are_two_escapes_and_an_unknown_sequence_swallows_nothing():
    assert [key for key, _ in decoded(b"\x1b\x1b\x1b[?62;22cab")] == ["escape", "escape", "a", "b"]


@pytest.mark.parametrize("size", [1, 2, 5, 4096])
def test_a_paste_is_one_event_however_it_is_chunked(size):
    text = "línea\r\x1b[31m\x13\n" * 500
    data = f"a\x1b[200~{text}\x1b[201~\x1b[A".encode()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    assert decoded(*chunks) == [("a", "a"), ("paste", text), ("up", None)]


@pytest.mark.parametrize("name", named_files("keymaps"))
def test_shipped_keymaps_have_no_mistakes(name):
    load(named_files("keymaps")[name], KeymapFile)
    assert Keymap(name, {}, ACTIONS, ACTIVE_TOGETHER).problems == []


@pytest.mark.parametrize(("key", "words"), [("ctrl+entre", 'did you mean "enter"'), ("s", "no longer be typed")])
def test_an_unusable_key_is_named_and_the_old_one_stays(key, words):
    keymap = Keymap("default", {"input_submit_steer": key}, ACTIONS, ACTIVE_TOGETHER)
    assert words in keymap.problems[0]
    assert keymap.label("input_submit_steer") == "ctrl+s"


@pytest.mark.parametrize("grapheme", ["e\u0301", "👨‍👩‍👧", "漢", "👍🏽"])
def test_the_cursor_steps_over_whole_graphemes(grapheme):
    field = Field(f"a{grapheme}")
    field.cursor = field.left()
    assert (field.cursor, field.right()) == (1, 1 + len(grapheme))


def test_a_folded_paste_is_one_unit_that_opens_for_editing():
    field, pasted = Field("see "), "x\n" * 50
    field.paste(pasted)
    field.insert(" ok")
    field.delete_to(field.word_left(), keep=True)
    field.delete_to(field.word_left(), keep=True)
    assert field.text == f"see {pasted}"
    assert field.unfold()
    field.insert("y")
    assert field.shown == field.text == f"see {pasted}y"


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.text("ab \n漢\t\x1b\u0301", max_size=120), st.integers(0, 120), st.integers(10, 30), st.integers(1, 6))
def test_the_cursor_is_always_in_view_and_no_row_is_too_wide(text, cursor, width, height):
    field = Field(text)
    field.cursor = min(cursor, len(text))
    rows = field.rows(width, height, Palette(load_theme("dark")))
    assert 0 <= field.cursor_cell[1] < len(rows) <= height
    assert all(row_cells(row) <= width and "\x1b" not in row_text(row) for row in rows)


def plain_keys():
    """Every key that a terminal without the kitty protocol can send, also through tmux."""
    csi = [f"[1;{m}{end}" for m in "235" for end in "ABCDHF"] + [f"[{n}~" for n in range(2, 25)]
    escaped = [*csi, *(f"[{end}" for end in "ABCDHFZ"), *(f"O{end}" for end in "PQRS"), *map(chr, range(33, 128))]
    sequences = [chr(code) for code in range(1, 128) if code != 2] + [f"\x1b{rest}" for rest in escaped]
    return [
        (character or "").strip() if len(sequence) == 1 and sequence.isprintable() else key
        for sequence in sequences
        for key, character in decoded(sequence.encode())
    ]


@pytest.mark.parametrize("name", named_files("keymaps"))
def test_every_bound_action_has_a_key_that_any_terminal_can_send(name):
    keymap = Keymap(name, {}, ACTIONS, ACTIVE_TOGETHER)
    contexts = {action.context for action in ACTIONS.values()}
    reached = {action.id for key in plain_keys() for context in contexts if (action := keymap.action(key, [context]))}
    assert {action for action in ACTIONS if keymap.labels(action)} == reached
