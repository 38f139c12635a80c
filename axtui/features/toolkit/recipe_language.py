"""What a recipe may say, and how it points into its own results. Nothing in it is ever evaluated."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from axtui.tools.base import Arguments, ToolError

MOST_STEPS = 8
MOST_SELECTIONS = 16

Results = dict[str, dict[str, Any]]
"""Each finished step's canonical result, by the step's id."""


class Step(Arguments):
    id: Annotated[str, Meta(min_length=1, max_length=64)]
    tool: Literal["read", "glob", "grep"]
    parameters: dict[str, Any]

    def references(self) -> "dict[str, Reference]":
        found = {}
        for name, value in self.parameters.items():
            if isinstance(value, dict):
                try:
                    found[name] = msgspec.convert(value, _Referring).reference
                except msgspec.ValidationError as error:
                    shape = '{"$ref": {"step", "path"}}'
                    raise ToolError(f'"{name}" of step "{self.id}" is neither a value nor {shape}: {error}.') from error
        return found

    def arguments(self, results: Results) -> bytes:
        referred = {name: reference.follow(results) for name, reference in self.references().items()}
        return msgspec.json.encode(self.parameters | referred)


class Reference(Arguments):
    step: str
    path: Annotated[list[str | int], Meta(max_length=8)] = msgspec.field(default_factory=list)

    def follow(self, results: Results) -> Any:
        """Only through keys and indexes that the result itself holds."""
        value: Any = results[self.step]
        for key in map(str, self.path):
            if isinstance(value, dict) and key in value:
                value = value[key]
            elif isinstance(value, list) and key in map(str, range(len(value))):
                value = value[int(key)]
            else:
                raise ToolError(f'Step "{self.step}" has nothing at {self.path}: "{key}" is not in {_describe(value)}.')
        return value


class _Referring(Arguments):
    reference: Reference = msgspec.field(name="$ref")


class Selection(Reference):
    contains: str | None = None
    limit: Annotated[int, Meta(ge=1)] | None = None

    def pick(self, results: Results) -> tuple[Any, bool]:
        """The value, and whether `limit` cut it."""
        value = self.follow(results)
        if self.contains is None and self.limit is None:
            return value, False
        if not isinstance(value, list):
            raise ToolError(
                f'contains and limit need an array, but {self.path} of "{self.step}" is {_describe(value)}.'
            )
        kept = [item for item in value if self.contains is None or _holds(item, self.contains)]
        return kept[: self.limit], len(kept) > (self.limit or len(kept))


class Recipe(Arguments):
    steps: Annotated[list[Step], Meta(min_length=1, max_length=MOST_STEPS)]
    select: Annotated[list[Selection], Meta(min_length=1, max_length=MOST_SELECTIONS)]

    def check(self) -> None:
        """Everything that can be known before a step runs."""
        earlier: set[str] = set()
        for step in self.steps:
            if step.id in earlier:
                raise ToolError(f'Two steps have the id "{step.id}".')
            for reference in step.references().values():
                if reference.step not in earlier:
                    raise ToolError(f'Step "{step.id}" refers to "{reference.step}", which is not an earlier step.')
            earlier.add(step.id)
        for selection in self.select:
            if selection.step not in earlier:
                raise ToolError(f'select names "{selection.step}", which is not a step.')


def _holds(item: Any, text: str) -> bool:
    return any(isinstance(each, str) and text in each for each in (item.values() if isinstance(item, dict) else [item]))


def _describe(value: Any) -> str:
    if isinstance(value, dict):
        return f"an object of {', '.join(value)}"
    return f"an array of {len(value)}" if isinstance(value, list) else "a plain value"
