"""What waits for the user: each request is an event with an id, answered by a call."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Generic, Literal, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from axtui.errors import Invalid, NotFound
from axtui.events import Approval, ApprovalAsked, ApprovalSettled, Event, Listener, Question

Choice = Literal["once", "always", "refuse"]
R = TypeVar("R", Approval, Question)
A = TypeVar("A")


class Inbox(ABC, Generic[R, A]):
    """A session's open requests of one kind."""

    def __init__(self, emit: Listener) -> None:
        self._emit = emit
        self._open: dict[str, tuple[R, asyncio.Future[A]]] = {}
        self._relay: tuple[Inbox[R, A], str] | None = None

    @property
    def pending(self) -> list[R]:
        return [request for request, answer in self._open.values() if not answer.done()]

    def relay_to(self, parent: Self, asker: str) -> None:
        """From now on each request also shows in `parent`, and can be answered in either."""
        self._relay = parent, asker

    async def ask(self, request: R) -> A:
        answer: asyncio.Future[A] = asyncio.get_running_loop().create_future()
        with ExitStack() as shown:
            shown.enter_context(self._showing(request, answer))
            if self._relay:
                parent, asker = self._relay
                shown.enter_context(parent._showing(self._signed(request, asker), answer))
            return await answer

    @contextmanager
    def _showing(self, request: R, answer: "asyncio.Future[A]") -> Iterator[None]:
        asked, settled = self._events(request)
        self._open[request.id] = request, answer
        try:
            self._emit(asked)
            yield
        finally:
            del self._open[request.id]
            self._emit(settled)

    def _find(self, request_id: str, kind: str) -> "tuple[R, asyncio.Future[A]]":
        if request_id not in self._open or self._open[request_id][1].done():
            raise NotFound(f"The {kind} {request_id} is no longer open.")
        return self._open[request_id]

    @abstractmethod
    def _events(self, request: R) -> tuple[Event, Event]:
        """For its opening and its end."""

    @abstractmethod
    def _signed(self, request: R, asker: str) -> R: ...


class Answer(Struct, frozen=True):
    choice: Choice
    reason: str = ""


class Approvals(Inbox[Approval, Answer]):
    def answer(self, approval_id: str, choice: Choice, reason: str = "") -> None:
        approval, answer = self._find(approval_id, "approval")
        if choice == "always" and not approval.always:
            raise Invalid("No rule can cover this call. Allow it once, or refuse it.")
        answer.set_result(Answer(choice, reason))

    def _events(self, request: Approval) -> tuple[Event, Event]:
        return ApprovalAsked(request), ApprovalSettled(request.id)

    def _signed(self, request: Approval, asker: str) -> Approval:
        return replace(request, reason=f'For the subagent "{asker}". {request.reason}'.strip())
