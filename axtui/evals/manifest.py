"""The operator's description of an experiment: one model, two arms and the tasks."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar

import msgspec
from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.alias_generators import to_camel

from axtui.config.datafile import load
from axtui.config.settings import Experiments, ToolProfile

MAX_ORACLE_BYTES = 120_000
"""An oracle is one argument of its interpreter, and Linux allows 128 KiB for that."""


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("has half of a surrogate pair, which is no character") from None
    return text


def _one_line(text: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError("must be one line, without control characters")
    return text.strip()


def _argument(text: str) -> str:
    if "\0" in text or len(text.encode()) > MAX_ORACLE_BYTES:
        raise ValueError(f"must have no NUL and at most {MAX_ORACLE_BYTES:,} bytes")
    return text


def _inside_fixture(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or "\\" in text or not path.parts or text.endswith("/"):
        raise ValueError(f'"{text}" must name a file inside the fixture, as in src/app.py')
    if ".git" in (part.casefold() for part in path.parts):
        raise ValueError(f'"{text}" is inside .git, which belongs to the fixture\'s repository')
    return str(path)


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f'the {what} "{name}" appears {count} times')


Text = Annotated[str, AfterValidator(_encodable)]
Name = Annotated[Text, AfterValidator(_filled), AfterValidator(_one_line)]
Argument = Annotated[Text, AfterValidator(_argument)]
Code = Annotated[Argument, AfterValidator(_filled)]
Positive = Annotated[int, Field(gt=0, lt=2**31)]


class _CamelCase:
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "alias_generator": to_camel}


@dataclass(frozen=True)
class File(_CamelCase):
    path: Annotated[Name, AfterValidator(_inside_fixture)]
    content: Text


@dataclass(frozen=True)
class Oracle(_CamelCase):
    javascript: Code | None = None
    python: Code | None = None

    def __post_init__(self) -> None:
        if (self.javascript is None) == (self.python is None):
            raise ValueError('expected a string of JavaScript, or {"python": "..."}')


def _string_is_javascript(written: object) -> object:
    return {"javascript": written} if isinstance(written, str) else written


@dataclass(frozen=True)
class Task(_CamelCase):
    id: Name
    prompt: Annotated[Text, AfterValidator(_filled)]
    files: list[File]
    oracle: Annotated[Oracle, BeforeValidator(_string_is_javascript)]
    reference: list[File] | None = None
    """A solution: written over `files`."""

    def __post_init__(self) -> None:
        for files in self.files, self.reference or []:
            _refuse_repeats((file.path for file in files), "path")
        paths = {file.path for file in self.files + (self.reference or [])}
        if both := paths & {str(folder) for path in paths for folder in PurePosixPath(path).parents}:
            raise ValueError(f'"{min(both)}" is both a file and a folder')


@dataclass(frozen=True)
class Arm(_CamelCase):
    name: Name
    features: Experiments = field(default_factory=Experiments)
    tool_profile: ToolProfile | None = None


def _keys_are_names(written: object) -> object:
    if isinstance(written, dict):
        return [{"name": name} | arm if isinstance(arm, dict) else arm for name, arm in written.items()]
    return written


@dataclass(frozen=True)
class Manifest(_CamelCase):
    model: Name
    runtime_revision: Name
    repetitions: Positive
    timeout_ms: Positive
    arms: Annotated[list[Arm], BeforeValidator(_keys_are_names)]
    tasks: Annotated[list[Task], Field(min_length=1)]
    command: Annotated[list[Argument], Field(min_length=1)] | None = None

    def __post_init__(self) -> None:
        if len(self.arms) != 2:
            raise ValueError(f"there must be exactly two arms, not {len(self.arms)}")
        _refuse_repeats((arm.name for arm in self.arms), "arm")
        _refuse_repeats((task.id for task in self.tasks), "task id")

    def cohort(self) -> str:
        """A hash of what the manifest says, whatever its layout, comments or encoding."""
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()


def read_manifest(path: Path) -> Manifest:
    return load(path, Manifest)
