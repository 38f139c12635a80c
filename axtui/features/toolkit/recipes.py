"""The `read_recipe` tool: dependent reads in one model step.

- A recipe that completes tells the model only what it selected. The history keeps every step.
- One that ends any other way says why, and gives the normal output of the steps that ran.
- New instructions, an image or a hook's note pause it, because the model must see those before anything else is read.
"""

import asyncio
from functools import cached_property
from typing import Any, Literal

import msgspec

from axtui.features.toolkit.batch import labelled, object_schema
from axtui.features.toolkit.recipe_language import MOST_STEPS, Recipe, Results, Step
from axtui.messages import ToolCall
from axtui.runtime.dispatch import CallRun, ParentTool, Stopped
from axtui.tools.base import Output, ToolError, counted

SECONDS = 60.0
ARGUMENT_BYTES = 32 * 1024
INTERMEDIATE_BYTES = 192 * 1024
OUTPUT_BYTES = 64 * 1024

Status = Literal["completed", "paused", "interrupted", "timed_out", "over_limit", "failed"]


class _Ended(ToolError):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class ReadRecipe(ParentTool[Recipe]):
    name = "read_recipe"
    description = (
        f"Run up to {MOST_STEPS} dependent read, glob or grep steps and get back only what you select. "
        'A parameter may be {"$ref": {"step": ID, "path": ["paths", "0"]}}, taken from an earlier result. '
        "Results: glob {paths}, grep {matches: [{path, line, text}]}, read {kind, text}. "
        "contains (literal) and limit narrow a selected array. Check status and truncated."
    )
    arguments = Recipe
    read_only = True

    @cached_property
    def parameters(self) -> dict[str, Any]:
        text = {"type": "string"}
        tool = text | {"enum": ["read", "glob", "grep"]}
        step = object_schema(["id", "tool", "parameters"], id=text, tool=tool, parameters={"type": "object"})
        path = {"type": "array", "items": text}
        selection = object_schema(["step", "path"], step=text, path=path, contains=text, limit={"type": "integer"})
        steps, select = ({"type": "array", "items": items} for items in (step, selection))
        return object_schema(["steps", "select"], steps=steps, select=select)

    def parse(self, raw: str) -> Recipe:
        if len(raw.encode(errors="replace")) > ARGUMENT_BYTES:
            raise ToolError(f"A recipe's arguments may take {ARGUMENT_BYTES // 1024} KB at most.")
        recipe = super().parse(raw)
        recipe.check()
        return recipe

    async def lead(self, arguments: Recipe, run: CallRun) -> Output:
        return await _Execution(arguments, run).to_its_end()


class _Execution:
    def __init__(self, recipe: Recipe, run: CallRun) -> None:
        self._recipe, self._run = recipe, run
        self._results: Results = {}
        self._size = self._argument_size = 0
        self._timed_out = False

    async def to_its_end(self) -> Output:
        deadline = asyncio.get_running_loop().call_later(SECONDS, self._time_out)
        try:
            for step in self._recipe.steps:
                await self._take(step)
            return self._selected()
        except ToolError as error:
            return self._unfinished(error.status if isinstance(error, _Ended) else "failed", str(error))
        finally:
            deadline.cancel()

    def _time_out(self) -> None:
        self._timed_out = True
        if self._run.delegate:
            self._run.delegate.stop(f"the recipe's {SECONDS:g} seconds were up")

    async def _take(self, step: Step) -> None:
        arguments = step.arguments(self._results)
        self._argument_size += len(arguments)
        if self._argument_size > ARGUMENT_BYTES:
            raise _Ended("over_limit", f'At step "{step.id}" the arguments pass {ARGUMENT_BYTES // 1024} KB.')
        (result,) = await self._run.run_children([ToolCall(step.tool, arguments.decode())])
        data = result.data or {}
        if self._run.stopped_because:
            raise _Ended("interrupted", f"Stopped: {self._run.stopped_because}.")
        if self._timed_out:
            raise _Ended("timed_out", f"A recipe may take {SECONDS:g} seconds.")
        if result.images or data.get("instructions") or data.get("hookObjected"):
            found = "an image" if result.images else "new instructions" if data.get("instructions") else "a hook's note"
            raise _Ended("paused", f'Step "{step.id}" brought {found}. Take that in, then ask for what you still need.')
        if result.status != "ok":
            raise _Ended("failed", f'Step "{step.id}" did not succeed.')
        self._size += _size(data)
        if self._size > INTERMEDIATE_BYTES:
            raise _Ended("over_limit", f'At step "{step.id}" the results pass {INTERMEDIATE_BYTES // 1024} KB.')
        self._results[step.id] = data

    def _selected(self) -> Output:
        picks = [selection.pick(self._results) for selection in self._recipe.select]
        shares = _shares([_size(value) for value, _ in picks])
        selections = []
        for selection, (whole, limited), share in zip(self._recipe.select, picks, shares, strict=True):
            value = _fitted(whole, share)
            truncated = limited or value != whole or bool(self._results[selection.step].get("truncated"))
            selections.append({"step": selection.step, "path": selection.path, "value": value, "truncated": truncated})
        report = self._report("completed", any(selection["truncated"] for selection in selections))
        text = msgspec.json.encode(report | {"selections": selections}).decode()
        return Output(text, counted(len(self._results), "step") + " · truncated" * report["truncated"], data=report)

    def _unfinished(self, status: Status, reason: str) -> Output:
        results = [child.result for child in self._run.children]
        outputs = [result.output for result in results]
        if status != "interrupted":
            outputs = list(map(_fitted, outputs, _shares(list(map(_size, outputs)))))
            # Instructions are given only once, so they are never cut.
            outputs[-1:] = [results[-1].output] if status == "paused" else outputs[-1:]
        report = self._report(status, outputs != [result.output for result in results]) | {"reason": reason}
        steps = (
            labelled(f"Step {step.id}", result, output + "\n[Cut here.]" * (output != result.output))
            for step, result, output in zip(self._recipe.steps, results, outputs, strict=False)
        )
        return (Stopped if status == "interrupted" else Output)(
            "\n\n".join([msgspec.json.encode(report).decode(), *steps]),
            f"{status.replace('_', ' ')} · {reason}",
            failed=status != "paused",
            images=[image for result in results for image in result.images],
            data=report,
        )

    def _report(self, status: Status, cut: bool) -> dict[str, Any]:
        steps = [
            {
                "id": step.id,
                "status": child.result.status,
                "truncated": bool((child.result.data or {}).get("truncated")),
            }
            for step, child in zip(self._recipe.steps, self._run.children, strict=False)
        ]
        return {"status": status, "truncated": cut or any(step["truncated"] for step in steps), "steps": steps}


def _size(value: Any) -> int:
    return len(msgspec.json.encode(value))


def _shares(sizes: list[int]) -> list[int]:
    """Divides the output's room evenly, and passes on what a small value leaves."""
    shares, room = [0] * len(sizes), OUTPUT_BYTES
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], room // (len(sizes) - done))
        room -= shares[index]
    return shares


def _fitted(value: Any, room: int) -> Any:
    """The value, with its text or its array shortened until it takes no more than `room`."""
    while (size := _size(value)) > room and value:
        if isinstance(value, dict):
            largest = max(value, key=lambda key: _size(value[key]))
            return value | {largest: _fitted(value[largest], room - size + _size(value[largest]))}
        value = value[: len(value) * room // size]
    return value
