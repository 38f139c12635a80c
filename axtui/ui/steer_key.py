"""What the steer key will do next. The key and its hint both ask here.

- With a draft it steers the draft, or sends it if the session is idle.
- Within a second of steering a draft it hurries, and never promotes.
- Otherwise it promotes the queue's steerable prefix, or hurries if that is empty and a correction waits.
"""

import time
from typing import Literal

from msgspec import Struct

from axtui.runtime.commands import kind_of
from axtui.runtime.session import Session
from axtui.ui.composer import Composer
from axtui.ui.pieces import counted

SECOND_PRESS_SECONDS = 1.0


class Plan(Struct, frozen=True):
    step: Literal["send", "steer", "keep", "promote", "hurry", "nothing"]
    words: str = ""


class SteerKey:
    def __init__(self) -> None:
        self.draft_steered_at = -SECOND_PRESS_SECONDS

    def plan(self, session: Session, composer: Composer) -> Plan:
        if composer.has_text:
            if not session.busy:
                return Plan("send", "sends the draft")
            if composer.attachments:
                return Plan("keep", "can't steer a draft with attachments")
            if (kind := kind_of(composer.field.shown)) != "followup":
                return Plan("keep", f"can't steer a {'shell line' if kind == 'shell' else 'command'}")
            return Plan("steer", "steers the draft" if session.steering.generation else "puts the draft first in line")
        if session.steering.generation is None:
            return Plan("nothing")
        second_press = time.monotonic() - self.draft_steered_at < SECOND_PRESS_SECONDS
        if not second_press and (rows := session.steering.prefix().rows):
            return Plan("promote", f"steers {counted(len(rows), 'follow-up')}")
        return Plan("hurry", "hurries the correction") if session.steering.pending else Plan("nothing")
