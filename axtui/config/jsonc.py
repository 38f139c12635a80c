"""Parses JSON as people write it: with comments and trailing commas, or as JSON5."""

import json
import re
from typing import Any

LONGEST_JSON5 = 50_000
"""json5 is a thousand times slower than json."""

_STRING = r'("(?:[^"\\\n]++|\\.)*+"?)'
_COMMENT = _STRING + r"|//[^\r\n]*|/\*[\s\S]*?(\*/|\Z)"
_TRAILING_COMMA = _STRING + r"|,(?=\s*+[\]}])"


def plain_json(text: str) -> str:
    """`text` with spaces for its comments and trailing commas, so that everything keeps its line and column."""
    return re.sub(_TRAILING_COMMA, lambda found: found[1] or " ", re.sub(_COMMENT, _blank, text))


def _blank(found: re.Match[str]) -> str:
    is_unclosed_comment = found[2] == ""
    return found[0] if found[1] or is_unclosed_comment else re.sub(r"[^\n]", " ", found[0])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for key, item in pairs:
        if key in value:
            raise ValueError(f'the key "{key}" appears twice in one object. Keep one of them')
        value[key] = item
    return value


def parse(text: str) -> Any:
    """Raises a ValueError with the place and the likely fix. Nothing but comments is an empty object."""
    plain, advice = plain_json(text), "Check the commas, quotes and brackets there"
    try:
        return json.loads(plain, object_pairs_hook=_without_repeats) if plain.strip() else {}
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        if "escape" in error.msg:  # json5 would drop the backslash without a word
            raise ValueError(f"{place}: a backslash in a string must be written twice") from error
        if len(text) > LONGEST_JSON5:
            raise ValueError(f"{place}: {error.msg}. {advice}") from error
    import json5

    try:
        return json5.loads(text, allow_duplicate_keys=False)
    except ValueError as error:
        raise ValueError(f"{str(error).replace('<string>:', 'line ')}. {advice}") from error
