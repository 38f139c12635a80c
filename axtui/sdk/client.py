"""The one surface. Each method takes the arguments of its operation in `axtui.server`, after `project`."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, ParamSpec, Protocol, TypeVar

from axtui.sdk.events import SessionEvent, decoded
from axtui.server import sessions, task_queue
from axtui.server.operation import Operation

P = ParamSpec("P")
R = TypeVar("R")


class Backend(Protocol):
    async def call(self, operation: Operation[..., R], in_path: dict[str, str], values: dict[str, Any]) -> R: ...

    def event_lines(self, session_id: str | None) -> AbstractAsyncContextManager[AsyncIterator[bytes]]: ...


def _method(backend: Backend, operation: Operation[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    async def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        return await backend.call(operation, *operation.split(*arguments, **keywords))

    vars(call)["__signature__"], call.__doc__ = operation.signature, operation.function.__doc__
    return call


class Sessions:
    def __init__(self, backend: Backend) -> None:
        self.create = _method(backend, sessions.create)
        self.list = _method(backend, sessions.list_sessions)
        self.get = _method(backend, sessions.get)
        self.wait = _method(backend, sessions.wait)
        self.prompt = _method(backend, sessions.prompt)
        self.abort = _method(backend, sessions.abort)
        self.close = _method(backend, sessions.close)
        self.messages = _method(backend, sessions.messages)
        self.verdict = _method(backend, sessions.verdict)
        self.steering = _method(backend, sessions.steering)
        self.steer = _method(backend, sessions.steer)
        self.hurry = _method(backend, sessions.hurry)
        self.answer_approval = _method(backend, sessions.answer_approval)
        self.answer_question = _method(backend, sessions.answer_question)


class TaskQueue:
    def __init__(self, backend: Backend) -> None:
        self.add = _method(backend, task_queue.add)
        self.list = _method(backend, task_queue.list_rows)
        self.steer = _method(backend, task_queue.steer)
        self.send_now = _method(backend, task_queue.send_now)
        self.edit = _method(backend, task_queue.edit)
        self.reorder = _method(backend, task_queue.reorder)
        self.pause = _method(backend, task_queue.pause)
        self.resume = _method(backend, task_queue.resume)
        self.retry = _method(backend, task_queue.retry)
        self.cancel = _method(backend, task_queue.cancel)
        self.pause_all = _method(backend, task_queue.pause_all)
        self.resume_all = _method(backend, task_queue.resume_all)


class Client:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.session = Sessions(backend)
        self.task_queue = TaskQueue(backend)

    @asynccontextmanager
    async def events(self, session_id: str | None = None) -> AsyncIterator[AsyncIterator[SessionEvent]]:
        """Of one session, or of all the project's. Nothing that happens inside the block is missed."""
        async with self._backend.event_lines(session_id) as lines:
            await anext(lines)  # Connected
            yield decoded(lines)
