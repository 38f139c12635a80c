"""Operations on a runtime in this process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from axtui.server.feed import Reader
from axtui.server.operation import Operation
from axtui.server.project import Project

R = TypeVar("R")


class Embedded:
    def __init__(self, project: Project) -> None:
        self._project = project

    async def call(self, operation: Operation[..., R], in_path: dict[str, str], values: dict[str, Any]) -> R:
        return await operation.run(self._project, in_path, values)

    @asynccontextmanager
    async def event_lines(self, session_id: str | None) -> AsyncIterator[AsyncIterator[bytes]]:
        if session_id is not None:
            self._project.runtime.stored(session_id)
        with self._project.feed.reader(session_id) as reader:
            yield _lines(reader)


async def _lines(reader: Reader) -> AsyncIterator[bytes]:
    while lines := await reader.take():
        for line in lines:
            yield line
