"""Questions of permission: each is an event with an id, answered by a call."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from axtui.errors import Invalid, NotFound
from axtui.events import Approval, ApprovalAsked, ApprovalSettled, Listener

Choice = Literal["once", "always", "refuse"]


@dataclass(frozen=True)
class Answer:
    choice: Choice
    reason: str = ""


class Approvals:
    def __init__(self, emit: Listener) -> None:
        self._emit = emit
        self._open: dict[str, tuple[Approval, asyncio.Future[Answer]]] = {}

    @property
    def pending(self) -> list[Approval]:
        return [approval for approval, answer in self._open.values() if not answer.done()]

    async def ask(self, approval: Approval) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._open[approval.id] = approval, answer
        try:
            self._emit(ApprovalAsked(approval))
            return await answer
        finally:
            del self._open[approval.id]
            self._emit(ApprovalSettled(approval.id))

    def answer(self, approval_id: str, choice: Choice, reason: str = "") -> None:
        approval, answer = self._open.get(approval_id, (None, None))
        if approval is None or answer is None or answer.done():
            raise NotFound(f"The approval {approval_id} is no longer open.")
        if choice == "always" and not approval.always:
            raise Invalid("No rule can cover this call. Allow it once, or refuse it.")
        answer.set_result(Answer(choice, reason))
