"""Replaces the older part of what the model sees with a summary.

- It happens before the window fills, after an overflow error, and on request.
- The result is one new message. Nothing stored changes, so a compaction that fails or is interrupted changes nothing.
- What the user said and the model has not yet answered is never summarised.
- Applied corrections stand beside the summary word for word, newest first while they fit, marked as delivered.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from axtui.errors import Invalid
from axtui.events import Notice, StatusChanged
from axtui.messages import Message, Text
from axtui.providers.base import ContextOverflow, ProviderError, Request
from axtui.runtime.estimates import message_tokens, text_tokens
from axtui.runtime.summary import source_pointers, standing_instructions, summarise

if TYPE_CHECKING:
    from axtui.runtime.session import Session

FULL_SHARE, MOST_SPARE = 0.8, 48_000
TAIL_SHARE, LARGEST_TAIL = 0.2, 20_000
STANDING_SHARE, LARGEST_STANDING = 0.1, 8_000
# No window is smaller, so a conversation below this size need not wait to learn the real one.
SMALLEST_WINDOW = 2048
ASSUMED_WINDOW = 32_000
_OPENING = "This conversation was compacted. Here is a summary of its earlier part, which you can no longer see."


class Compaction:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._context: list[Message] | None = None
        self._counted = self._tokens = 0
        self._preamble_tokens = 0
        self._windows_learnt: dict[str, int] = {}
        self._failed_in: str | None = None
        self.running = False

    @property
    def window(self) -> int | None:
        model = self._session.model
        known = [self._windows_learnt.get(model.provider.name), model.info and model.info.context_window]
        return min((size for size in known if size), default=None)

    def used(self) -> int:
        """The server's latest count, and a guess at what has been added since."""
        context = self._session.history.context()
        if context is not self._context:
            self._context, self._counted, self._tokens = context, 0, self._preamble_tokens
        # Counts from before a summary include what it replaced.
        since = context[0].created if context and context[0].origin == "summary" else 0
        for message in context[self._counted :]:
            counted = message.usage.context if message.usage and message.created > since else 0
            self._tokens = counted or self._tokens + message_tokens(message)
        self._counted = len(context)
        return self._tokens

    def sending(self, request: Request) -> None:
        if not self._preamble_tokens:
            self._preamble_tokens = text_tokens(request.system + msgspec.json.encode(request.tools).decode())
            self._context = None

    async def before_step(self, generation: str) -> bool:
        """Whether it compacted. After a failure the request is tried as it is."""
        if self.used() < SMALLEST_WINDOW * FULL_SHARE or self._failed_in == generation:
            return False
        await self._session.model.described()
        window = self.window
        if window is None or self.used() < max(window * FULL_SHARE, window - MOST_SPARE):
            return False
        split = self._split(int(min(window * TAIL_SHARE, LARGEST_TAIL)))
        if not self._worth_it(split, window // 10):
            return False
        try:
            await self._compact(split)
        except ProviderError as error:
            self._failed_in = generation
            self._session.emit(Notice(f"Compaction failed, and nothing was changed: {error}", "warning"))
            return False
        return True

    async def after_overflow(self, overflow: ContextOverflow) -> None:
        await self._session.model.described()
        too_large = min(self.used(), self.window or self.used())
        split = self._split(int(min(too_large * TAIL_SHARE, LARGEST_TAIL)))
        if not self._worth_it(split, 0):
            advice = "Compacting cannot help. Take the message back with /undo, or choose a model with more context."
            raise ContextOverflow(f"{overflow} {advice}") from overflow
        await self._compact(split, window=too_large)
        self._windows_learnt[self._session.model.provider.name] = max(too_large, SMALLEST_WINDOW)

    async def on_request(self, focus: str) -> None:
        await self._session.model.described()
        split = self._split(0)
        if not self._worth_it(split, 0):
            raise Invalid("There is nothing to compact yet.")
        await self._compact(split, focus=focus)

    def _split(self, tail_tokens: int) -> int:
        """Where the kept part begins. Never between a call and its results."""
        context = self._session.history.context()
        split = len(context)
        while split and context[split - 1].role == "user" and context[split - 1].origin != "summary":
            split -= 1
        size = sum(map(message_tokens, context[split:]))
        for index in reversed(range(1, split)):
            size += message_tokens(context[index])
            if size > tail_tokens:
                break
            if context[index].role != "tool":
                split = index
        return split

    def _worth_it(self, split: int, least_tokens: int) -> bool:
        older = [message for message in self._session.history.context()[:split] if message.origin != "summary"]
        return sum(map(message_tokens, older)) > least_tokens

    async def _compact(self, split: int, window: int | None = None, focus: str = "") -> None:
        session, window = self._session, window or self.window or ASSUMED_WINDOW
        context = session.history.context()
        older, kept, before = context[:split], context[split:], self.used()
        self.running = True
        session.emit(StatusChanged())
        try:
            for feature in session.features:
                await feature.before_compaction()
            summary = await summarise(session.model, older, window, focus)
        finally:
            self.running = False
            session.emit(StatusChanged())
        parts = self._sections(summary, older, kept, window)
        label = f"Compacted {len(older):,} messages, about {before:,} tokens"
        keeps_from = kept[0].id if kept else None
        with session.database.transaction():
            session.history.append(Message("user", [Text(parts, True, label)], origin="summary", keeps_from=keeps_from))
        session.model.set_context(self.used())

    def _sections(self, summary: str, older: Sequence[Message], kept: Sequence[Message], window: int) -> str:
        session = self._session
        corrections = session.history.log.backwards(kept[0].id if kept else None, "correction")
        sections = [
            _OPENING,
            summary,
            standing_instructions(corrections, int(min(window * STANDING_SHARE, LARGEST_STANDING))),
            source_pointers(older) if session.settings.experimental.context_recovery else "",
            "That ends the summary. Carry on from where the work stands, and do not repeat what is already done.",
        ]
        return "\n\n".join(filter(None, sections))
