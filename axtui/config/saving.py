"""Changes single settings in the user's file, and leaves its comments and layout as they are."""

import json
import re
from typing import Any

from axtui.config.datafile import read_json
from axtui.config.layers import user_settings_path
from axtui.errors import Invalid
from axtui.files import read_text, write_atomically

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$.+-]+|\S""", re.DOTALL)


def save_user_settings(**values: str | None) -> None:
    path = user_settings_path()
    written: dict[str, Any] = read_json(path) if path.exists() else {}
    text = read_text(path) if path.exists() else ""
    for key, value in reversed(values.items()):
        if written.get(key) != value:
            text = _with_value(text, key, json.dumps(value, ensure_ascii=False))
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise Invalid(f"Cannot save {path}: {error.strerror}.") from error


def _with_value(text: str, key: str, value: str) -> str:
    tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]
    if not tokens:
        return f'{text}\n{{\n  "{key}": {value}\n}}\n'.lstrip("\n")
    depth = 0
    for token, colon, old in zip(tokens, tokens[1:], tokens[2:], strict=False):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth == 1 and colon[0] == ":" and token[0].strip("\"'") == key:
            return text[: old.start()] + value + text[old.end() :]
    opening = tokens[0].end()
    return f'{text[:opening]}\n  "{key}": {value}{"," if len(tokens) > 2 else ""}{text[opening:]}'
