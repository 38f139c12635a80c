"""The draft: its text, its attachments, and keeping both in the store."""

import asyncio
from collections.abc import Callable

from axtui.errors import AxtuiError
from axtui.runtime.session import Session
from axtui.store.sessions import Draft
from axtui.ui.editing.field import Field
from axtui.ui.input_history import InputHistory

SAVE_DELAY = 0.25


class Composer:
    def __init__(self, session: Session, on_error: Callable[[AxtuiError], None]) -> None:
        self._session = session
        self._on_error = on_error
        self._timer: asyncio.TimerHandle | None = None
        self._saved = session.draft()
        self._recall: list[str] = []
        """While stepping through the history: the draft that was there, then each entry passed."""
        self.history = InputHistory(session)
        self.field = Field()
        self.attachments = list(self._saved.attachments)
        self.field.paste(self._saved.text)

    @property
    def draft(self) -> Draft:
        return Draft(self.field.text, list(self.attachments))

    @property
    def has_text(self) -> bool:
        return bool(self.field.shown) and not self.field.shown.isspace()

    def sent(self) -> None:
        """The session has taken the draft, and cleared the stored copy in the same transaction."""
        text = self.field.text
        self._clear()
        self.remember(text)

    def remember(self, text: str) -> None:
        try:
            self.history.add(text)
        except AxtuiError as error:
            self._on_error(error)

    @property
    def recalled(self) -> bool:
        """Whether the field shows an entry of the history, unchanged."""
        return len(self._recall) > 1 and self.field.text == self._recall[-1]

    def recall(self, step: int) -> None:
        """-1 is older. Only from an empty field or an unchanged entry, so that it never replaces typing."""
        if not self.recalled:
            if self.field.shown:
                return
            self._recall = [""]
        if step < 0:
            self._recall[1:] = self.history.entries(len(self._recall))
        elif len(self._recall) > 1:
            self._recall.pop()
        self.field.reset()
        self.field.paste(self._recall[-1])

    def _clear(self) -> None:
        self.field.reset()
        self.field.normal_mode = False
        self.attachments = []
        self._saved = Draft()

    def hand_over(self, session: Session) -> None:
        with session.database.transaction():
            session.save_draft(self.draft)
            self._session.save_draft(Draft())
        self._clear()

    def save_soon(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(SAVE_DELAY, self.save)

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if (draft := self.draft) != self._saved:
            try:
                self._session.save_draft(draft)
                self._saved = draft
            except AxtuiError as error:
                self._on_error(error)

    @property
    def unsaved_text(self) -> str:
        return self.field.text if self.field.text != self._saved.text else ""
