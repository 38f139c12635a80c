"""A promoted skill's file. Folders are opened one by one without following links, so none can be swapped in."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml

from axtui.errors import Conflict
from axtui.features.skills.catalogue import SKILL_FILE
from axtui.features.skills.places import OWN_SKILLS
from axtui.features.skills.proposals import Proposal
from axtui.tools.textfile import digest


def skill_path(name: str) -> Path:
    """From the project's folder."""
    return Path(OWN_SKILLS, name, SKILL_FILE)


def render(proposal: Proposal, revision: str) -> bytes:
    fields = {"name": proposal.name, "description": proposal.description, "metadata": {"verified-at": revision}}
    head = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    body = f"## When it applies\n\n{proposal.applicability}\n\n## Procedure\n\n{proposal.procedure}\n"
    return f"---\n{head}---\n\n{body}".encode()


def create(root: Path, name: str, content: bytes) -> None:
    with _folder(root, name, make=True) as folder:
        try:
            descriptor = os.open(SKILL_FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
        except FileExistsError as error:
            raise Conflict(f"{skill_path(name)} already exists, and is left as it is.") from error
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
        except BaseException:
            os.unlink(SKILL_FILE, dir_fd=folder)
            raise


def remove(root: Path, name: str, content_digest: str) -> None:
    """The folder goes too if nothing else is in it. A file that is already gone is no conflict."""
    with suppress(FileNotFoundError), _folder(root, name, make=False) as folder:
        if _digest(folder) != content_digest:
            raise Conflict(
                f"{skill_path(name)} has been edited since it was promoted, and is left as it is. "
                "To retire it anyway, delete or move the file first."
            )
        os.unlink(SKILL_FILE, dir_fd=folder)
        with suppress(OSError):
            os.rmdir(f"../{name}", dir_fd=folder)


def _digest(folder: int) -> str | None:
    if not stat.S_ISREG(os.lstat(SKILL_FILE, dir_fd=folder).st_mode):
        return None
    with open(os.open(SKILL_FILE, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as file:
        return digest(file.read()).hex()


@contextmanager
def _folder(root: Path, name: str, make: bool) -> Iterator[int]:
    with ExitStack() as opened:
        folder, reached = os.open(root, os.O_RDONLY | os.O_DIRECTORY), Path()
        opened.callback(os.close, folder)
        for part in skill_path(name).parent.parts:
            reached /= part
            if make:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
            if not stat.S_ISDIR(mode := os.lstat(part, dir_fd=folder).st_mode):
                what = "a symbolic link" if stat.S_ISLNK(mode) else "not a folder"
                raise Conflict(f"{reached} is {what}, so nothing there was changed.")
            folder = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            opened.callback(os.close, folder)
        yield folder
