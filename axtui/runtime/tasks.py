"""Starting and stopping tasks the same way under every client."""

import asyncio
from collections.abc import Collection, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def spawn(work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
    """Never starts eagerly, even on the loop of a program that embeds axtui and has such a task factory."""
    return asyncio.Task(work)


async def settled(tasks: Collection["asyncio.Future[Any]"]) -> None:
    """Waits until all have ended, also if the caller is cancelled again meanwhile. For clean-up paths."""
    while not all(task.done() for task in tasks):
        with suppress(asyncio.CancelledError):
            await asyncio.wait(tasks)
