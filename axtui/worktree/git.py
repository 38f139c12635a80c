"""Runs git so that it writes nothing, and runs nothing that a repository configures.

Only plumbing that never converts a file's content may come through here: that is what keeps
filters, textconv and diff drivers from running.
"""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from axtui.worktree.values import SnapshotError

TIMEOUT_SECONDS = 60.0

_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # stops the lazy fetch of a git too old for the line above
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitFailed(SnapshotError):
    pass


class GitTooSlow(SnapshotError):
    pass


class Git:
    """One git process, which starts at once."""

    def __init__(self, folder: Path, *arguments: str, environment: Mapping[str, str] | None = None) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            self._process = subprocess.Popen(
                ["git", *_OPTIONS, *arguments],
                cwd=folder,
                env={**inherited, **_ENVIRONMENT, **(environment or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError as error:
            cause = "Snapshots need git, which is not installed." if folder.is_dir() else f"{folder} does not exist."
            raise SnapshotError(cause) from error

    def output(self, given: bytes = b"", timeout: float = TIMEOUT_SECONDS) -> bytes:
        try:
            output, complaint = self._process.communicate(given, timeout)
        except subprocess.TimeoutExpired:
            self.stop()
            raise GitTooSlow(f"git gave no answer within {timeout:g} seconds.") from None
        if self._process.returncode:
            reason = complaint.decode(errors="replace").strip() or f"exit code {self._process.returncode}"
            raise GitFailed(f"git failed: {reason}")
        return output

    def answer(self) -> str | None:
        """The output of a question, to which failing means no."""
        try:
            return os.fsdecode(self.output()).strip()
        except GitFailed:
            return None

    def stop(self) -> None:
        if self._process.returncode is None:
            self._process.kill()
            self._process.communicate()


def records(output: bytes) -> list[bytes]:
    """The items of `-z` output."""
    return output.split(b"\0")[:-1]
