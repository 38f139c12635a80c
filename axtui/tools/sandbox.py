"""Isolation: a command line that runs a command under bubblewrap. Where that cannot be done, nothing runs."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from axtui.config.settings import Settings
from axtui.errors import AxtuiError
from axtui.paths import PROJECT_FOLDER, config_dir

# What decides which programs run later, outside the sandbox.
_PROTECTED_FOLDERS = (PROJECT_FOLDER, ".git/hooks")
_PROTECTED_FILES = (".mcp.json", ".git/config", ".git/config.worktree")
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


class Sandbox:
    """One for each session. It follows the settings as they change."""

    def __init__(self, root: Path, data_folder: Path, settings: Callable[[], Settings]) -> None:
        self._root = root
        self._data_folder = data_folder
        self._settings = settings
        self._bubblewrap: str | None = None
        self._temporary: Path | None = None

    @property
    def description(self) -> str:
        """For the model, which would otherwise try to repair what it may not do."""
        settings = self._settings()
        if settings.isolation == "none":
            return ""
        writable = "/tmp" if settings.isolation == "read-only" else "the project folder and /tmp"
        network = "" if settings.isolation_network else " There is no network, not even between two commands."
        return (
            f"Commands run in a sandbox, where they can write only to {writable}. That /tmp is theirs alone, so the "
            f"file tools do not see it.{network} If the task needs more, tell the user."
        )

    def wrap(self, argv: Sequence[str], folder: Path, reads: Sequence[Path]) -> Sequence[str]:
        """`folder` is where the command starts, and is as writable as the project. `reads` show even inside /tmp."""
        settings = self._settings()
        if settings.isolation == "none":
            return argv
        bubblewrap = self._bubblewrap or self._find(settings.isolation)
        options = [*self._options(settings, folder.resolve(), reads), "--"]
        if not self._bubblewrap:
            self._probe([bubblewrap, *options, "/bin/sh", "-c", ""], settings.isolation)
            self._bubblewrap = bubblewrap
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

    def _options(self, settings: Settings, folder: Path, reads: Sequence[Path]) -> Iterator[str]:
        # No --new-session: the command has no terminal already, and must stay where `Process` finds it.
        yield from ("--unshare-all", "--cap-drop", "ALL", "--chdir", str(folder))
        if settings.isolation_network:
            yield "--share-net"
        for name, value in _VARIABLES.items():
            yield from ("--setenv", name, value)
        covered = [path for path in map(Path.resolve, reads) if Path("/tmp") in path.parents]
        mounts = [
            *(_bind(path) for path in covered if not path.is_relative_to(self._root)),
            *self._mounts(settings, folder),
        ]
        # Outer mounts first, because a later one covers what lies inside it.
        for place, options in sorted(mounts, key=lambda mount: len(mount[0].parts)):
            yield from (*options, str(place))

    def _mounts(self, settings: Settings, folder: Path) -> Iterator[Mount]:
        yield _bind(Path("/"))
        yield from ((Path("/dev"), ["--dev"]), (Path("/proc"), ["--proc"]), (Path("/run"), ["--tmpfs"]))
        yield from (_bind(Path(kept)) for kept in _KEPT_OF_RUN)
        if (resolver := Path("/etc/resolv.conf").resolve()).is_relative_to("/run"):
            yield _bind(resolver)
        yield Path("/tmp"), ["--bind", str(self._temporary_folder())]
        writable = settings.isolation == "workspace-write"
        yield _bind(self._root, writable)
        if not folder.is_relative_to(self._root):
            yield _bind(folder, writable)
        if writable:
            yield from self._protections()
        for own in config_dir(), self._data_folder:
            with suppress(OSError):  # One that is missing must not be for a command to make.
                own.mkdir(0o700, parents=True, exist_ok=True)
            if own.is_dir():
                yield own.resolve(), ["--tmpfs"]

    def _protections(self) -> Iterator[Mount]:
        root, git = self._root, self._root / ".git"
        for name in _PROTECTED_FOLDERS:
            with suppress(OSError):  # Only what exists can be mounted.
                (root / name).mkdir(exist_ok=True)
        protected = [root / name for name in (*_PROTECTED_FOLDERS, *_PROTECTED_FILES)]
        if git.is_dir():
            yield _bind(git.resolve(), git.resolve().is_relative_to(root))  # A mount point cannot be swapped.
            protected += [path for name in ("hooks", "config") for path in git.glob(f"modules/*/{name}")]
        else:
            protected.append(git)
        for path in protected:
            if path.exists() and path.resolve().is_relative_to(root):
                yield _bind(path.resolve())

    def _temporary_folder(self) -> Path:
        """The /tmp of all the session's commands."""
        if not (self._temporary and self._temporary.is_dir()):
            import tempfile

            self._temporary = Path(tempfile.mkdtemp(prefix="axtui-sandbox-"))
        return self._temporary

    async def aclose(self) -> None:
        if self._temporary:
            await asyncio.to_thread(shutil.rmtree, self._temporary, ignore_errors=True)
