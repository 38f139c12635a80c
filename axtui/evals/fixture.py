"""A throwaway git repository with a task's files, and an empty home folder beside it."""

import os
import site
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from axtui.errors import Invalid
from axtui.evals.manifest import File
from axtui.providers.keys import KEY_VARIABLE

_GIT_CONFIG = """\
[user]
name = axtui
email = eval@axtui.invalid
[init]
defaultBranch = main
[maintenance]
auto = false
"""


@dataclass(frozen=True)
class Fixture:
    folder: Path
    config_folder: Path
    """Where an axtui that is started with `variables` looks for its user's settings."""
    variables: dict[str, str]

    def write(self, files: Iterable[File]) -> None:
        for file in files:
            path = self.folder / file.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.content.encode())

    def _git(self, *arguments: str) -> None:
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            start_new_session=True,  # Ctrl+C is for the evaluation to handle.
        )
        if done.returncode:
            raise Invalid(f"git could not prepare a fixture: {done.stderr.decode(errors='replace').strip()}")


@contextmanager
def fresh_fixture(files: Iterable[File]) -> Iterator[Fixture]:
    with TemporaryDirectory(prefix="axtui-eval-", ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        folder, home, temporary = root / "project", root / "home", root / "tmp"
        fixture = Fixture(folder, home / ".config" / "axtui", _variables(home, temporary))
        for each in folder, fixture.config_folder, temporary:
            each.mkdir(parents=True)
        (home / ".gitconfig").write_text(_GIT_CONFIG)
        fixture.write(files)
        fixture._git("init", "--template=")
        fixture._git("add", "--all")
        fixture._git("commit", "--allow-empty", "--message", "Start")
        yield fixture


def _variables(home: Path, temporary: Path) -> dict[str, str]:
    """Skills are found in the home folder too, so moving axtui's own folders would not keep the operator's out."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == KEY_VARIABLE or not name.startswith(("GIT_", "AXTUI_", "OLDPWD"))
    }
    return inherited | {
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local" / "share"),
        "XDG_STATE_HOME": str(home / ".local" / "state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "TMPDIR": str(temporary),
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTHONUSERBASE": site.getuserbase(),  # axtui itself may be installed there.
    }
