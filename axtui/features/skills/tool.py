"""The tool `skill`. A skill's own files need no approval, wherever it is kept, but every rule on reading holds."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from axtui.config.datafile import did_you_mean
from axtui.features.skills import texts
from axtui.features.skills.entry import LINK_LEAVES, Entry, leaves_repository
from axtui.permissions.access import Access, ReadPath, UseTool
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError, counted
from axtui.tools.read import Read, ReadArguments

if TYPE_CHECKING:
    from axtui.features.skills.feature import Skills


class SkillArguments(Arguments):
    name: str
    file: Annotated[str, Meta(description="A file in the skill's folder, to read instead.")] | None = None
    offset: Annotated[int, Meta(ge=0, description="The first line of that file.")] | None = None


class SkillTool(Tool[SkillArguments]):
    name = "skill"
    description = "Load the instructions of one of the listed skills, or read one of its files."
    arguments = SkillArguments
    read_only = True

    def __init__(self, skills: "Skills") -> None:
        self._skills = skills

    def accesses(self, arguments: SkillArguments, context: Context) -> Sequence[Access]:
        skill = self._skill(arguments.name)
        return self.needs(skill, _target(skill, arguments.file, context))

    def needs(self, skill: Entry, path: Path) -> Sequence[Access]:
        """To read `path`, which is resolved, for that skill."""
        use, workspace = UseTool(skill.name, asks=False, changes=False), self._skills.session.workspace
        unasked = not path.is_relative_to(workspace.root) and workspace.readable("read", path, Path(path.anchor))
        return [use] if unasked else [use, ReadPath(path)]

    async def run(self, arguments: SkillArguments, context: Context) -> Output:
        skill = self._skill(arguments.name)
        path = _target(skill, arguments.file, context)
        if arguments.file:
            return await Read().run(ReadArguments(str(path), arguments.offset), context)
        return Output(texts.instructions(skill), counted(skill.body.count("\n") + 1, "line"))

    def _skill(self, name: str) -> Entry:
        skills = {skill.name: skill for skill in self._skills.entries() if skill.place.kind == "skill"}
        if (skill := skills.get(name := name.strip().removeprefix("/"))) is None:
            known = [skill.name for skill in skills.values() if skill.for_model]
            raise ToolError(f'There is no skill "{name}"{did_you_mean(name, known)}.')
        if not skill.for_model:
            raise ToolError(f"Only the user can start the skill {name}.")
        return skill


def _target(skill: Entry, file: str | None, context: Context) -> Path:
    named = os.path.normpath(skill.folder / file) if file else str(skill.path)
    if not Path(named).is_relative_to(skill.folder):
        raise ToolError(f"{file} is not in the skill's folder. Use read for other files.")
    path = context.resolve(named)
    if leaves_repository(path, skill.place):
        raise ToolError(f"{file} was not read: {LINK_LEAVES}.")
    return path
