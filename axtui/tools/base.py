"""The one interface between the dispatcher and any tool."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from axtui.errors import AxtuiError
from axtui.messages import Image
from axtui.permissions.access import Access
from axtui.tools.workspace import Workspace

A = TypeVar("A")


class ToolError(AxtuiError):
    """Becomes an error result. The text tells the model what to do differently."""


class Arguments(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """Base of a tool's parameters. `file_path` here is `filePath` to the model."""


@dataclass
class Output:
    text: str
    summary: str = ""
    failed: bool = False
    diff: str | None = None
    images: list[Image] = field(default_factory=list)
    data: dict[str, Any] | None = None


@dataclass
class Context:
    """What one call may use."""

    workspace: Workspace
    show: Callable[[str], None] = lambda tail: None
    """Shows the latest lines of output, in place of the previous ones."""
    hurried: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the user will not wait: an exclusive tool should return as soon as it safely can."""
    _resolved: dict[str, Path] = field(default_factory=dict, init=False, repr=False)

    def resolve(self, name: str) -> Path:
        """The path behind an argument, which stays the one that was judged, however long the approval takes."""
        if "\0" in name:
            raise ToolError("A path cannot hold a NUL character.")
        path = self.workspace.resolve(name)
        if self._resolved.setdefault(name, path) != path:
            raise ToolError(f"{name} now leads to {path}, which is not what was approved. Make the call again.")
        return path


class Tool(ABC, Generic[A]):
    """`run` may be cancelled at any `await`, so a change to a file is made without one."""

    name: str
    description: str
    arguments: type[A]
    read_only = False
    """Read-only tools share the gate. All others run alone."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema that the model sees."""
        definitions = msgspec.json.schema(self.arguments)["$defs"]
        schema: dict[str, Any] = definitions.pop(self.arguments.__name__)
        del schema["title"]
        for name, parameter in schema.get("properties", {}).items():
            schema["properties"][name] = _without_null(parameter)
        return {**schema, "$defs": definitions} if definitions else schema

    def parse(self, raw: str) -> A:
        try:
            # Not strict, because small models write numbers and booleans as strings.
            return msgspec.json.decode(raw, type=self.arguments, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            names = ", ".join(self.parameters.get("properties", ()))
            raise ToolError(f"Bad arguments for {self.name}: {error}. It takes a JSON object of: {names}.") from error

    @abstractmethod
    def accesses(self, arguments: A, context: Context) -> Sequence[Access]:
        """What the call would do if it ran now."""

    async def preview(self, arguments: A, context: Context) -> str | None:
        """The unified diff to show in an approval. Raises `ToolError` if the call is bound to fail."""
        return None

    @abstractmethod
    async def run(self, arguments: A, context: Context) -> Output: ...


def _without_null(parameter: dict[str, Any]) -> dict[str, Any]:
    """Null is accepted for an optional argument but not offered, because some servers refuse `anyOf`."""
    choices = [choice for choice in parameter.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) != 1:
        return parameter
    return {key: value for key, value in (parameter | choices[0]).items() if key not in ("anyOf", "default")}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
