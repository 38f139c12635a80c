"""Reads JSON that people write (comments and trailing commas allowed) and checks it against a dataclass."""

import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

import msgspec

from axtui.config.jsonc import parse
from axtui.errors import Invalid
from axtui.files import decode
from axtui.paths import config_dir, shipped_dir

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

MAX_BYTES = 32 << 20
MAX_PROBLEMS = 10


class Strict:
    """Base of a dataclass in which an unknown key is a mistake."""

    __pydantic_config__: ClassVar[dict[str, str | bool]] = {"extra": "forbid"}


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def quick_dataclass(cls: type[T]) -> type[T]:
    """For shapes that start-up loads. Only mypy holds it frozen: each generated method costs a compilation."""
    return dataclasses.dataclass(cls, repr=False)


def _text_of(path: Path) -> str:
    # A repository may ship a link to a device or a pipe, where a read would never end.
    if path.exists() and not path.is_file():
        raise Invalid(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise Invalid(f"{path} is over {MAX_BYTES >> 20} MB, too large for a file of its kind.")
    try:
        return decode(path.read_bytes(), "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from error


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = parse(_text_of(path))
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from error
    except RecursionError as error:
        raise Invalid(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise Invalid(f"{path}: {error}.") from error
    if not isinstance(value, dict):
        raise Invalid(f"{path}: expected one object, in {{ and }}")
    value.pop("$schema", None)
    return value


@functools.cache
def _adapter(shape: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def check(value: object, shape: type[T], source: object) -> T:
    """`value` as a `shape`, or an error that names `source`, each wrong key and its likely fix."""
    from pydantic import ValidationError

    try:
        checked: T = _adapter(shape).validate_python(value)  # type: ignore[arg-type]
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: "
            + (
                _unknown_key(str(problem["loc"][-1]), shape)
                if problem["type"] == "unexpected_keyword_argument"
                else problem["msg"].removeprefix("Value error, ").replace("Field required", "this key is missing")
            )
            for problem in error.errors()[:MAX_PROBLEMS]
        ]
        raise Invalid(f"{source}: {'; '.join(problems).removeprefix(': ')}") from error
    return checked


def _unknown_key(key: str, shape: type) -> str:
    schema = _adapter(shape).json_schema()
    known = {name for entry in (schema, *schema.get("$defs", {}).values()) for name in entry.get("properties", ())}
    return "unknown key" + (did_you_mean(key[:100], sorted(known - {key})) or " (remove it, or make it a // comment)")


def did_you_mean(word: str, known: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, known, n=1)
    return f' (did you mean "{close[0]}"?)' if close else ""


def load(path: Path, shape: type[T]) -> T:
    return check(read_json(path), shape, path)


def named_files(folder: str) -> dict[str, Path]:
    """The shipped and the user's own `themes` or `keymaps`, by name. The user's win."""
    folders = (shipped_dir(folder), config_dir() / folder)
    return {path.stem: path for place in folders for path in sorted(place.glob("*.json"))}


def load_named(folder: str, name: str, shape: type[T]) -> T:
    files = named_files(folder)
    if name not in files:
        raise Invalid(f'There is no "{name}" among the {folder}: {", ".join(files)}.')
    if files[name].parent == shipped_dir(folder):
        # Shipped files are plain JSON and the tests check them, which spares start-up two imports.
        return msgspec.json.decode(files[name].read_bytes(), type=shape)
    return load(files[name], shape)
