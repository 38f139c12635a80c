"""axtui from Python: `embed` runs a runtime in this process, and `connect` reaches a listening one."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path
from typing import Any

from axtui.errors import AxtuiError, Conflict, Invalid, NotFound
from axtui.events import Approval, Question, Receipt
from axtui.messages import Message
from axtui.paths import data_dir
from axtui.runtime.runtime import TOKEN_VARIABLE
from axtui.runtime.steering import RowSteered
from axtui.sdk.client import Client
from axtui.sdk.embedded import Embedded
from axtui.sdk.events import SessionEvent
from axtui.server.listeners import find_listeners, token_at
from axtui.server.project import Project, project_folder
from axtui.server.sessions import Prompted, SessionState, SteeringState
from axtui.store.queue_rows import Row
from axtui.verify.verdict import Verdict

__all__ = [
    "Approval",
    "AxtuiError",
    "Client",
    "Conflict",
    "Invalid",
    "Message",
    "NotFound",
    "Prompted",
    "Question",
    "Receipt",
    "Row",
    "RowSteered",
    "SessionEvent",
    "SessionState",
    "SteeringState",
    "Verdict",
    "connect",
    "embed",
]


@asynccontextmanager
async def embed(
    directory: str | Path = ".", settings: Mapping[str, Any] | None = None, *, attended: bool = True
) -> AsyncIterator[Client]:
    """`settings` win over the settings files. When not `attended`, what would ask is refused."""
    from axtui.features.assembly import open_runtime

    folder = project_folder(os.path.abspath(directory))
    async with aclosing(open_runtime(folder, dict(settings or {}), attended=attended)) as runtime:
        project = Project(runtime)
        with closing(project.feed):
            yield Client(Embedded(project))


@asynccontextmanager
async def connect(
    url: str | None = None, token: str | None = None, *, directory: str | Path | None = None
) -> AsyncIterator[Client]:
    """Without a `url`, finds the one listener for `directory` or the current folder.

    Without a `token`, takes that of a listener on this machine, or else AXTUI_TOKEN.
    """
    from axtui.sdk.remote import Remote

    folder = None if directory is None else Path(directory).resolve()
    if url is None:
        listener, *others = find_listeners(data_dir(), folder or Path.cwd())
        if others:
            urls = ", ".join(each.url for each in (listener, *others))
            raise Conflict(f"Several are listening in {listener.directory}: {urls}. Name one by its URL.")
        url, folder = listener.url, listener.directory
    token = token or token_at(data_dir(), url) or os.environ.get(TOKEN_VARIABLE)
    if not token:
        raise Invalid(
            f"No token is on file for {url}. If an axtui is listening there, give its token or set {TOKEN_VARIABLE}."
        )
    async with aclosing(Remote(url, token, folder)) as remote:
        yield Client(remote)
