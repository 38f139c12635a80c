"""Which sessions no longer need their snapshots."""

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from axtui.errors import AxtuiError, NotFound
from axtui.ids import now_ms
from axtui.store.sessions import SessionInUse, Sessions
from axtui.worktree import reclaiming

if TYPE_CHECKING:
    from axtui.runtime.runtime import Runtime

KEPT_DAYS = 30


def _has_expired(sessions: Sessions, session_id: str) -> bool:
    try:
        if sessions.get(session_id).updated > now_ms() - KEPT_DAYS * 24 * 3_600_000:
            return False
        os.close(sessions.lock(session_id))
    except SessionInUse:
        return False
    except NotFound:
        pass
    return True


async def reclaim_if_due(runtime: "Runtime") -> None:
    folder = runtime.database.folder
    with suppress(OSError, AxtuiError):  # another day
        if reclaiming.is_due(folder):
            owners = await asyncio.to_thread(reclaiming.owners, folder)
            gone = {owner for owner in owners if _has_expired(runtime.sessions, owner)}
            await asyncio.to_thread(reclaiming.reclaim, folder, gone)
