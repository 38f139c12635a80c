"""The command line that runs a command under bubblewrap. Where that cannot be done, nothing runs."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from axtui.config.settings import Settings
from axtui.errors import AxtuiError
from axtui.paths import KEYS_FILE, MCP_FILE, PROJECT_FOLDER, config_dir
from axtui.tools.sandbox import View

# What decides which programs run later, outside the sandbox.
_PROTECTED_FOLDERS = (PROJECT_FOLDER, ".git/hooks")
_PROTECTED_FILES = (MCP_FILE, ".git/config", ".git/config.worktree")
# /run holds the sockets of Docker, D-Bus and agents, which a read-only mount would leave usable.
_KEPT_OF_RUN = ("/run/current-system", "/run/opengl-driver", "/run/media")
# These programs stop if they cannot write their cache.
_VARIABLES = {"TMPDIR": "/tmp", "GOCACHE": "/tmp/.go", "UV_CACHE_DIR": "/tmp/.uv", "npm_config_cache": "/tmp/.npm"}
PROBE_SECONDS = 5

Mount = tuple[Path, Sequence[str]]
"""A place, and the options that come before it."""


class IsolationUnavailable(AxtuiError):
    def __init__(self, mode: str, cause: str) -> None:
        super().__init__(f'Not run: isolation is "{mode}", but {cause}')


def _bind(path: Path, writable: bool = False) -> Mount:
    return path, ["--bind-try" if writable else "--ro-bind-try", str(path)]


def _made(folder: Path, mode: int = 0o777, parents: bool = False) -> bool:
    """Only what exists can be mounted, and what is not mounted would be for a command to make."""
    with suppress(OSError):
        folder.mkdir(mode, parents, exist_ok=True)
    return folder.is_dir()


class Bubblewrap:
    def __init__(self, root: Path, data_folder: Path) -> None:
        self._root = root
        self._data_folder = data_folder
        self._program: str | None = None
        self._temporary: Path | None = None

    def wrap(self, argv: Sequence[str], settings: Settings, view: View) -> Sequence[str]:
        bubblewrap = self._program or self._find(settings.isolation)
        options = [*self._options(settings, view), "--"]
        if not self._program:
            self._probe([bubblewrap, *options, "/bin/sh", "-c", ""], settings.isolation)
            self._program = bubblewrap
        return [bubblewrap, *options, *argv]

    def _find(self, mode: str) -> str:
        if sys.platform != "linux":
            raise IsolationUnavailable(mode, "that needs Linux.")
        # Not from a folder that commands can write, such as the project's .venv/bin.
        folders = [each for each in os.get_exec_path() if not (self._root / each).resolve().is_relative_to(self._root)]
        if not (found := shutil.which("bwrap", path=os.pathsep.join(folders))):
            raise IsolationUnavailable(mode, "bwrap is not on the PATH. Install the bubblewrap package.")
        return found

    @staticmethod
    def _probe(argv: Sequence[str], mode: str) -> None:
        """So that a system that forbids namespaces does not look like a failing command."""
        try:
            tried = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=PROBE_SECONDS, env={})
        except (OSError, subprocess.TimeoutExpired) as error:
            raise IsolationUnavailable(mode, "bubblewrap does not start here.") from error
        if tried.returncode:
            cause = tried.stderr.decode(errors="replace").strip()
            raise IsolationUnavailable(mode, f"bubblewrap does not work here: {cause}")

    def _options(self, settings: Settings, view: View) -> Iterator[str]:
        # No --new-session: the command has no terminal already, and must stay where `Process` finds it.
        yield from ("--unshare-all", "--cap-drop", "ALL", "--chdir", str(view.folder))
        if settings.isolation_network:
            yield "--share-net"
        for name, value in _VARIABLES.items():
            yield from ("--setenv", name, value)
        # Outer mounts first, because a later one covers what lies inside it.
        for place, options in sorted(self._mounts(settings, view), key=lambda mount: len(mount[0].parts)):
            yield from (*options, str(place))

    def _mounts(self, settings: Settings, view: View) -> Iterator[Mount]:
        """A link in the project never decides what else is mounted, since a command may have made it."""
        root, writable = self._root, settings.isolation == "workspace-write"
        yield _bind(Path("/"))
        yield from ((Path("/dev"), ["--dev"]), (Path("/proc"), ["--proc"]), (Path("/run"), ["--tmpfs"]))
        yield from (_bind(Path(kept)) for kept in _KEPT_OF_RUN)
        if (resolver := Path("/etc/resolv.conf").resolve()).is_relative_to("/run"):
            yield _bind(resolver)
        yield Path("/tmp"), ["--bind", str(self._temporary_folder())]
        hidden = [own.resolve() for own in (config_dir(), self._data_folder) if _made(own, 0o700, parents=True)]
        covers: list[Mount] = [(own, ["--tmpfs"]) for own in hidden]
        keys = Path(os.path.realpath(config_dir() / KEYS_FILE))  # A dotfile manager may keep it elsewhere.
        if keys.is_file() and not any(map(keys.is_relative_to, hidden)):
            hidden.append(keys)
            covers.append((keys, ["--ro-bind", os.devnull]))
        for path in (Path(os.path.realpath(each)) for each in view.reads if not each.is_relative_to(root)):
            if Path("/tmp") in path.parents and not (
                path.is_socket() or any(map(path.is_relative_to, [root, *hidden]))
            ):
                yield _bind(path)
        yield _bind(root, writable)
        if not view.folder.is_relative_to(root):
            yield _bind(view.folder.resolve(), writable)
        yield from covers
        yield _bind(view.logs.resolve())
        for path, stays_writable in self._protections() if writable else ():
            place = path.resolve() if path.exists() else None
            if place and root in place.parents and not any(map(place.is_relative_to, hidden)):
                yield _bind(place, stays_writable)

    def _protections(self) -> Iterator[tuple[Path, bool]]:
        git = self._root / ".git"
        yield git, git.is_dir()  # As a mount point, it cannot be swapped for another.
        for folder in (self._root / name for name in _PROTECTED_FOLDERS):
            if not folder.parent.is_symlink():
                _made(folder)
            yield folder, False
        yield from ((self._root / name, False) for name in _PROTECTED_FILES)
        yield from ((path, False) for name in ("hooks", "config") for path in git.glob(f"modules/*/{name}"))

    def _temporary_folder(self) -> Path:
        """The /tmp of all the session's commands."""
        if not (self._temporary and self._temporary.is_dir()):
            self._temporary = Path(tempfile.mkdtemp(prefix="axtui-sandbox-"))
        return self._temporary

    async def aclose(self) -> None:
        if self._temporary:
            await asyncio.to_thread(shutil.rmtree, self._temporary, ignore_errors=True)
