"""The `todo` tool: the model's checklist, which the user sees beside the conversation."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from axtui.errors import NotFound
from axtui.events import Event, HistoryRewritten
from axtui.permissions.access import Access, UseTool
from axtui.runtime.features import Feature
from axtui.store.records import Records
from axtui.tools.base import Arguments, Context, Output, Tool

if TYPE_CHECKING:
    from axtui.runtime.generation import Generation

MOST_ITEMS = 50
Status = Literal["pending", "in_progress", "completed", "cancelled"]


class Item(Struct):
    content: Annotated[str, Meta(min_length=1, max_length=500)]
    status: Status = "pending"

    @property
    def open(self) -> bool:
        return self.status in ("pending", "in_progress")


class TodoChanged(Event):
    items: list[Item]


class _Version(Struct):
    message_id: str
    """Of the step that wrote it, so that it goes and returns with that step's undo and redo."""
    items: list[Item]


class TodoArguments(Arguments):
    todos: Annotated[list[Item], Meta(max_length=MOST_ITEMS)]


def progress(items: Sequence[Item]) -> str:
    wanted = [item for item in items if item.status != "cancelled"]
    return f"{sum(not item.open for item in wanted)} of {len(wanted)} done"


class TodoTool(Tool[TodoArguments]):
    name = "todo"
    description = "Replace your checklist, which the user sees. Use it for work of several steps, and keep it current."
    arguments = TodoArguments
    read_only = True

    def __init__(self, todo: "Todo") -> None:
        self._todo = todo

    @cached_property
    def parameters(self) -> dict[str, Any]:
        from axtui.features.toolkit.batch import object_schema

        status = {"type": "string", "enum": list(get_args(Status))}
        item = object_schema(["content", "status"], content={"type": "string"}, status=status)
        return object_schema(["todos"], todos={"type": "array", "items": item})

    def accesses(self, arguments: TodoArguments, context: Context) -> Sequence[Access]:
        return [UseTool(asks=False, changes=False)]

    async def run(self, arguments: TodoArguments, context: Context) -> Output:
        self._todo.replace(arguments.todos)
        summary = progress(arguments.todos) if arguments.todos else "cleared"
        return Output(f"Checklist: {summary}.", summary)


class Todo(Feature):
    _items: list[Item] | None = None
    _compacted = False

    @cached_property
    def _tool(self) -> TodoTool:
        return TodoTool(self)

    @cached_property
    def _versions(self) -> Records[_Version]:
        self.session.subscribe(self._heard)
        return Records(self.session.database, self.session.id, "todo", _Version)

    @property
    def items(self) -> list[Item]:
        if self._items is None:
            self._items = self._latest(1)
        return self._items

    def replace(self, items: list[Item]) -> None:
        step = next(self.session.history.log.backwards(kind="assistant")).id
        self._versions.put(step, _Version(step, items))
        self._items = items
        self.session.emit(TodoChanged(items))

    def tools(self) -> Sequence[Tool[Any]]:
        return [self._tool]

    async def before_compaction(self) -> None:
        self._compacted = True

    async def before_step(self, generation: "Generation") -> None:
        compacted, self._compacted = self._compacted, False
        if compacted and any(item.open for item in self.items):
            lines = "\n".join(f"- ({item.status}) {item.content}" for item in self.items)
            generation.tell_model(f"Your checklist, as you left it:\n{lines}")

    def _latest(self, depth: int) -> list[Item]:
        versions = self._versions.newest(depth)
        for version in versions:
            with suppress(NotFound):
                self.session.history.log.get(version.message_id)
                return version.items
        return self._latest(depth * 8) if len(versions) == depth else []

    def _heard(self, event: Event) -> None:
        if isinstance(event, HistoryRewritten):
            self._items = None
