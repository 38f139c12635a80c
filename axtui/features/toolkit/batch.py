"""The `batch` tool: several calls in one, for models that make only one call a message."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any

import msgspec

from axtui.messages import ToolCall, ToolResult
from axtui.runtime.dispatch import CallRun, ParentTool, Parsed, Stopped, Tools, lane_of, parse_call
from axtui.tools.base import Arguments, Output, ToolError, counted

MOST_CALLS = 25


class BatchCall(Arguments):
    tool: str
    parameters: msgspec.Raw = msgspec.Raw(b"{}")


class BatchArguments(Arguments):
    calls: Annotated[list[BatchCall], msgspec.Meta(min_length=1, max_length=MOST_CALLS)]

    def as_calls(self) -> list[ToolCall]:
        return [ToolCall(call.tool, bytes(call.parameters).decode()) for call in self.calls]


def object_schema(required: Iterable[str], **properties: dict[str, Any]) -> dict[str, Any]:
    """For schemas that are written out, because some servers refuse the `$ref` in a generated one."""
    return {"type": "object", "properties": properties, "required": list(required)}


def labelled(label: object, result: ToolResult, output: str) -> str:
    return f"[{label}: {result.name}, {result.status.replace('_', ' ')}]\n{output}"


class Batch(ParentTool[BatchArguments]):
    name = "batch"
    description = f"Make up to {MOST_CALLS} independent tool calls at once. Reads overlap, and the others run in order."
    arguments = BatchArguments
    read_only = True
    """It changes nothing itself. Its lane is that of its children."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        call = object_schema(["tool", "parameters"], tool={"type": "string"}, parameters={"type": "object"})
        return object_schema(["calls"], calls={"type": "array", "items": call})

    def parse(self, raw: str) -> BatchArguments:
        arguments = super().parse(raw)
        if any(call.tool == self.name for call in arguments.calls):
            raise ToolError("A batch cannot hold a batch, so nothing ran. List all the calls in one.")
        return arguments

    def for_call(self, arguments: BatchArguments, tools: Tools) -> Parsed:
        lanes = {lane_of(parse_call(call, tools)) for call in arguments.as_calls()}
        return Parsed(self, arguments, "exclusive" if "exclusive" in lanes else "shared")

    async def lead(self, arguments: BatchArguments, run: CallRun) -> Output:
        results = await run.run_children(arguments.as_calls())
        succeeded = sum(result.status == "ok" for result in results)
        cut_short = any(result.status in ("not_run", "interrupted") for result in results)
        return (Stopped if cut_short else Output)(
            "\n\n".join(labelled(f"Call {number}", each, each.output) for number, each in enumerate(results, 1)),
            counted(succeeded, "call") if succeeded == len(results) else f"{succeeded} of {len(results)} succeeded",
            failed=not succeeded,
            images=[image for result in results for image in result.images],
        )
