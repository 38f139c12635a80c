import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axtui.config.datafile import MAX_BYTES, read_json
from axtui.config.jsonc import LONGEST_JSON5, parse
from axtui.errors import Invalid

TRICKY = st.lists(st.sampled_from(["//", "/*", "*/", '"', "\\", ",", "]", "}", " ", "\n", "é"])).map("".join)
LONG_LIST = b'"item",\n' * LONGEST_JSON5


@settings(derandomize=True, database=None, deadline=None)
@given(st.dictionaries(TRICKY, st.lists(TRICKY, min_size=1), min_size=1))
def test_comments_and_trailing_commas_change_no_value(value):
    text = json.dumps(value, indent=1).replace("\n ]", ', /* " */\n ]').replace("\n", ' // "a", ]\r\n')
    assert parse(text) == value


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (b"/* nothing\nyet */", {}),
        (b"{a: 'http://b',\xc2\xa0}", {"a": "http://b"}),
        (b'// large\n{"a": [' + LONG_LIST + b"]}", {"a": ["item"] * LONGEST_JSON5}),
    ],
    ids=["only a comment", "json5", "large"],
)
def test_what_people_write(tmp_path, content, value):
    (tmp_path / "a.json").write_bytes(content)
    assert read_json(tmp_path / "a.json") == value


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{\n"deny": ["read(contraseñas/**)"]}'.encode("cp1252"), "line 2 is not UTF-8. Save the file as UTF-8"),
        (b'{\n"command": "grep a\\.b"}', "line 2, column 19: a backslash in a string must be written twice"),
        (b'{"a": [' + LONG_LIST + b'"a" "b"]}', f"line {LONGEST_JSON5 + 1}, column 5"),
        (b'{"a": 1} /* open', "line 1"),
        (b"[" * 100_000, "nested too deeply"),
        (b"{a:" + b"[" * 20_000, "nested too deeply"),
    ],
    ids=["another encoding", "backslash", "large", "open comment", "deep", "deep json5"],
)
def test_a_mistake_names_the_file_the_place_and_the_fix(tmp_path, content, words):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(Invalid, match=rf"a\.json: {words}"):
        read_json(tmp_path / "a.json")


def test_a_pipe_or_a_huge_file_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    for name, words in ("pipe", "is not a file"), ("huge", "is over 32 MB"):
        with pytest.raises(Invalid, match=words):
            read_json(tmp_path / name)
