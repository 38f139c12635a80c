"""A tool call through its life, and the words that describe it."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from axtui.events import CallState
from axtui.ids import now_ms
from axtui.messages import ResultStatus, ToolResult
from axtui.runtime.prompt import FOLDER_INSTRUCTIONS
from axtui.ui.render.blocks import Role, Words

LOOKUPS = frozenset({"read", "glob", "grep"})
"""Their output is for the model, so it is shown only when unfolded."""

TODO_MARKS: dict[str, tuple[str, Role]] = {
    "pending": ("○", "muted"),
    "in_progress": ("●", "accent"),
    "completed": ("✓", "success"),
    "cancelled": ("–", "muted"),
}

_MAIN_ARGUMENT = {
    "read": "filePath",
    "edit": "filePath",
    "write": "filePath",
    "glob": "pattern",
    "grep": "pattern",
    "bash": "command",
    "notebook_edit": "filePath",
    "webfetch": "url",
    "question": "question",
    "task": "description",
    "skill": "name",
    "tool_search": "query",
}
# The value may be unfinished, so this stops before a partial escape.
_STRING_ARGUMENT = r'"{}"\s*:\s*"((?:[^"\\]|\\u[dD][89abAB]\w\w\\u\w{{4}}|\\u(?![dD][89abAB])\w{{4}}|\\[^u]){{0,2000}})'

_ENDINGS: dict[ResultStatus, tuple[str, Role, str]] = {
    "ok": ("✓", "success", ""),
    "error": ("✗", "error", "failed"),
    "refused": ("⊘", "warning", "refused"),
    "not_run": ("–", "muted", "not run"),
    "interrupted": ("■", "warning", "stopped"),
    "unknown": ("?", "warning", "outcome unknown"),
}
_STATES: dict[str, tuple[str, Role, str]] = {
    "writing": ("◌", "muted", "being written"),
    "waiting": ("○", "muted", "waiting"),
    "approval": ("?", "warning", "waiting for approval"),
    "shared": ("●", "accent", "running · shared"),
    "exclusive": ("●", "accent", "running · exclusive"),
}


def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{max(0, milliseconds)} ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f} s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes} min {seconds} s"


def _decode(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None


def listed(values: dict[str, Any], name: str, *keys: str) -> list[tuple[str, ...]]:
    """Those keys of each object in a list among a call's arguments, which a model may have got wrong."""
    items = values.get(name)
    objects = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return [tuple(str(item.get(key, "")) for key in keys) for item in objects]


def _list_subject(name: str, values: dict[str, Any]) -> str | None:
    if name == "batch":
        return ", ".join(dict.fromkeys(tool for (tool,) in listed(values, "calls", "tool")))
    if name == "verify_project" and isinstance(checks := values.get("checks"), list):
        return ", ".join(map(str, checks))
    if name == "read_recipe":
        return " → ".join(tool for (tool,) in listed(values, "steps", "tool"))
    if name == "todo":
        return ", ".join(text for text, state in listed(values, "todos", "content", "status") if state == "in_progress")
    return None


class Call:
    def __init__(self, name: str, step: "list[Call]") -> None:
        self.name = name
        self.step = step
        """The calls that the model made together, this one among them."""
        self.state: CallState | Literal["writing"] = "writing"
        self.started: int | None = None
        self.tail = ""
        self._seconds = 0
        self.result: ToolResult | None = None
        self.children: list[Call] = []
        self._arguments: list[str] = []
        self._subject: str | None = None
        step.append(self)

    def extend(self, arguments: str) -> None:
        self._arguments.append(arguments)
        self._subject = None

    def announce(self, name: str, arguments: str) -> None:
        self.name, self._arguments, self._subject, self.state = name, [arguments], None, "waiting"

    def end(self, result: ToolResult) -> None:
        if result.data and "instructions" in result.data:  # the summary names them, and they would hide the output
            result = msgspec.structs.replace(result, output=result.output.partition(FOLDER_INSTRUCTIONS)[0])
        # Images and structured data are never shown, and can be large.
        self.result, self.tail = msgspec.structs.replace(result, images=[], data=None, children=[]), ""
        self.children = []
        for child in result.children:
            shown = Call(child.call.name, self.children)
            shown.announce(child.call.name, child.call.arguments)
            shown.end(child.result)

    def descendants(self) -> "Iterator[Call]":
        for child in self.children:
            yield child
            yield from child.descendants()

    @property
    def running(self) -> bool:
        return self.result is None and self.started is not None

    def wind_clock(self) -> bool:
        """Returns whether the running time that is shown has changed."""
        before, self._seconds = self._seconds, (now_ms() - (self.started or 0)) // 1000
        return self._seconds != before

    @property
    def arguments(self) -> str:
        self._arguments = ["".join(self._arguments)]
        return self._arguments[0]

    @property
    def values(self) -> dict[str, Any]:
        values = _decode(self.arguments)
        return values if isinstance(values, dict) else {}

    @property
    def subject(self) -> str:
        """The main argument, or for a tool that has none, all of them."""
        if self._subject is None:
            self._subject = self._partial_subject() if self.state == "writing" else self._whole_subject()
        return self._subject

    def _partial_subject(self) -> str:
        found = re.search(_STRING_ARGUMENT.format(_MAIN_ARGUMENT.get(self.name, r"\w+")), self.arguments[:20_000])
        return (_decode(f'"{found[1]}"') or "") if found else ""

    def _whole_subject(self) -> str:
        values = _decode(self.arguments)
        if not isinstance(values, dict):
            return self.arguments
        if (subject := _list_subject(self.name, values)) is not None:
            return subject
        main = values.get(_MAIN_ARGUMENT.get(self.name))
        if not isinstance(main, str):
            return "  ".join(
                f"{key}: {value if isinstance(value, str) else msgspec.json.encode(value).decode()}"
                for key, value in values.items()
            )
        places = [str(values[key]) for key in ("path", "include") if values.get(key)]
        return f"{main} in {' '.join(places)}" if places else main

    def span(self) -> tuple[float, float] | None:
        if self.result is None:
            return None if self.started is None else (self.started, float("inf"))
        started, ended = self.result.started, self.result.ended
        return None if started is None or ended is None else (started, ended)

    def overlaps(self, other: "Call") -> bool:
        """Times are whole milliseconds, so the lanes decide between calls that merely touch."""
        mine, theirs = self.span(), other.span()
        if not mine or not theirs or not self.lane == other.lane == "shared":
            return False
        return mine[0] <= theirs[1] and theirs[0] <= mine[1]

    @property
    def lane(self) -> str | None:
        return self.result.lane if self.result else self.state

    def mark(self) -> tuple[str, Role]:
        return (_ENDINGS[self.result.status] if self.result else _STATES[self.state])[:2]

    def status(self) -> Words:
        result, details = self.result, []
        if result:
            _, role, word = _ENDINGS[result.status]
            role, word = "muted" if result.status == "ok" else role, " ".join(result.summary[:200].split()) or word
            if result.started is not None and result.ended is not None:
                details = [result.lane or "", duration(result.ended - result.started)]
        else:
            _, role, word = _STATES[self.state]
            if (seconds := self._seconds) > 0:
                details = [f"{seconds} s" if seconds < 60 else duration(seconds * 1000)]
            elif self.state == "writing" and len(self.arguments) > 1000:
                details = [f"{len(self.arguments) / 1000:,.1f} KB"]
        rest = " · ".join(filter(None, details))
        return (role, word), ("muted", f" · {rest}" if word and rest else rest)
