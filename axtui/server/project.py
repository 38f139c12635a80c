"""What an operation acts on."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.server.feed import Feed

if TYPE_CHECKING:
    from axtui.runtime.runtime import Runtime
    from axtui.runtime.session import Session


def project_folder(directory: str) -> Path:
    if not (os.path.isabs(directory) and os.path.isdir(directory)):
        raise Invalid(f"directory must be the absolute path of a folder, which {directory!r} is not.")
    return Path(directory).resolve()


class Project:
    def __init__(self, runtime: "Runtime") -> None:
        self.runtime = runtime
        self.feed = Feed(runtime)

    def if_open(self, session_id: str) -> "Session | None":
        """For reading: opening a session would take its lock and pause its queue."""
        self.runtime.stored(session_id)
        return self.runtime.open_sessions.get(session_id)
