"""Joins skills, Markdown commands and nested instructions to a session. The rest is imported once it is needed."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from axtui.errors import Invalid
from axtui.events import Notice
from axtui.features.skills.places import places
from axtui.messages import ToolCall, ToolResult
from axtui.permissions.access import ReadPath
from axtui.runtime.commands import Command, kind_of, split_command
from axtui.runtime.features import Feature
from axtui.runtime.profiles import in_profile
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.features.skills.catalogue import Catalogue, Problem
    from axtui.features.skills.entry import Entry
    from axtui.features.skills.nested import NestedInstructions
    from axtui.features.skills.tool import SkillTool
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session

NAMED_PROBLEMS = 5
_TOUCHING = frozenset({"read", "glob", "grep", "edit", "write", "notebook_edit", "bash"})


class Skills(Feature):
    problems: "Sequence[Problem]" = ()
    """As of the latest look."""
    _offered: "Sequence[Entry]" = ()
    _nested: "NestedInstructions | None" = None

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._touching: dict[str, Tool[Any]] = {}

    # For clients.

    def entries(self) -> "Sequence[Entry]":
        """The skills and commands as they are on disk now. A broken one is named once."""
        session, known = self.session, set(self.problems)
        where = places(session.directory, session.runtime.trusted)
        entries, self.problems = self._catalogue.scan(where) if where else ([], [])
        new = [str(problem) for problem in self.problems if problem not in known]
        if new and not session.info.parent_id:
            more = [f"And {len(new) - NAMED_PROBLEMS:,} more: see /skills."] * (len(new) > NAMED_PROBLEMS)
            session.emit(Notice("\n".join([*new[:NAMED_PROBLEMS], *more]), "warning"))
        return entries

    def slash_names(self) -> "dict[str, Entry]":
        """A file never takes the name of one of axtui's commands: it gets `command:` or `skill:` before its own."""
        session, named = self.session, dict[str, "Entry"]()
        others = (command.name for each in session.features if each is not self for command in each.commands())
        taken = {*session.runtime.commands, *others}
        for entry in self.entries():
            if entry.for_user:
                free = entry.name not in taken and entry.name not in named
                named.setdefault(entry.name if free else f"{entry.place.kind}:{entry.name}", entry)
        return named

    def is_invoked_by(self, text: str) -> bool:
        return kind_of(text) == "command" and split_command(text)[0] in self.slash_names()

    # For the session.

    def commands(self) -> Sequence[Command]:
        return [
            Command(name, entry.description, partial(_invoke, name, entry), _usage(entry))
            for name, entry in self.slash_names().items()
        ]

    async def before_generation(self, generation: "Generation") -> None:
        """The list stays the same for the whole generation, as the system prompt does."""
        usable = self.entries() if in_profile("skill", self.session.settings.tool_profile) else ()
        self._offered = [entry for entry in usable if entry.for_model and not self._denied(entry)]

    def instructions(self) -> str:
        if not self._offered:
            return ""
        from axtui.features.skills.texts import listing

        return listing(self._offered)

    def tools(self) -> Sequence[Tool[Any]]:
        return [self._tool] if self._offered else ()

    async def before_step(self, generation: "Generation") -> None:
        if self._nested:
            self._nested.in_this_step.clear()

    async def before_call(self, call: ToolCall, tool: Tool[Any]) -> None:
        if call.name in _TOUCHING:
            self._touching[call.name] = tool

    async def after_call(self, call: ToolCall, result: ToolResult) -> None:
        if tool := self._touching.get(call.name):
            from axtui.features.skills.nested import NestedInstructions

            self._nested = self._nested or NestedInstructions(self.session)
            self._nested.add_to(result, call, tool)

    def _denied(self, skill: "Entry") -> bool:
        return self.session.policy.judge("skill", self._tool.needs(skill, skill.target)).action == "deny"

    @cached_property
    def _catalogue(self) -> "Catalogue":
        from axtui.features.skills.catalogue import Catalogue

        return Catalogue()

    @cached_property
    def _tool(self) -> "SkillTool":
        from axtui.features.skills.tool import SkillTool

        return SkillTool(self)


def _usage(entry: "Entry") -> str:
    """A hint in <angle brackets> is required, and any other is optional."""
    return entry.hint if entry.hint[:1] in ("", "[", "<") else f"[{entry.hint}]"


async def _invoke(name: str, entry: "Entry", session: "Session", argument: str) -> None:
    from axtui.features.skills.texts import prompt

    if (decision := session.policy.judge("read", [ReadPath(entry.target)])).action == "deny":
        raise Invalid(f"/{name} was not sent. {decision.reason}")
    await session.turns.ask(prompt(entry, argument), typed=argument, title=f"/{name} {argument}")
