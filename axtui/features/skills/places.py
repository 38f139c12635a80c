"""The folders that hold skills and commands."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from axtui.paths import PROJECT_FOLDER
from axtui.runtime.prompt import project_folders

Kind = Literal["skill", "command"]

OWN_SKILLS = f"{PROJECT_FOLDER}/skill"
_FOLDERS: dict[Kind, tuple[str, ...]] = {
    "command": (f"{PROJECT_FOLDER}/command", f"{PROJECT_FOLDER}/commands", ".agents/commands", ".claude/commands"),
    "skill": (OWN_SKILLS, ".agents/skills", ".claude/skills"),
}


class Place(NamedTuple):
    kind: Kind
    folder: Path
    repository: Path | None
    """What a link may not leave. None for the user's own folders, and in a trusted project."""


def places(directory: Path, trusted: bool) -> list[Place]:
    """Those that exist, nearest to `directory` first."""
    folders, home = project_folders(directory), Path.home().resolve()
    bases = dict.fromkeys(reversed(folders), None if trusted else folders[0]) | {home: None}
    return [
        Place(kind, base / name, repository)
        for kind, names in _FOLDERS.items()
        for base, repository in bases.items()
        for name in names
        if os.path.isdir(f"{base}/{name}")
    ]
