"""Runs the client on a session, with Textual set up before it is imported."""

import asyncio
import gc
import importlib
import os
from contextlib import suppress
from typing import Any

from msgspec import Struct

from axtui.errors import AxtuiError
from axtui.events import Event, Notice, StepStarted
from axtui.runtime.commands import kind_of
from axtui.runtime.faults import explain
from axtui.runtime.session import Session
from axtui.ui.opening import Opening

FIRST_STEP_PATIENCE = 0.05
TURNS_TO_SEND = 30
"""Of the event loop: enough to connect to a server on this machine and write to it."""


class Ending(Struct):
    exit_code: int
    session_id: str | None
    """None if there is nothing to resume."""
    wants_demo: bool = False
    last_words: str = ""


async def _send_prompt_first(session: Session, opening: Opening) -> Opening:
    """The model can think while Textual loads. Returns what is left for the client to do."""
    notices, under_way = list(opening.notices), asyncio.Event()

    def hear(event: Event) -> None:
        if isinstance(event, Notice):
            notices.append(event.text)
        elif isinstance(event, StepStarted):
            under_way.set()

    stop_hearing = session.subscribe(hear)
    try:
        await session.submit(opening.prompt)
    except AxtuiError as error:
        return Opening(notices=(*notices, str(error)), draft=opening.prompt)
    else:
        with suppress(TimeoutError):
            await asyncio.wait_for(under_way.wait(), FIRST_STEP_PATIENCE)
        for _ in range(TURNS_TO_SEND):
            await asyncio.sleep(0)
        await asyncio.to_thread(_import_client, session)
        return Opening(notices=tuple(notices))
    finally:
        stop_hearing()


def _import_client(session: Session) -> None:
    # Textual reads these at import. They are not for the commands that the model runs.
    wanted = {"ESCDELAY": "25", "TEXTUAL_FPS": "1000", "TEXTUAL_ANIMATIONS": "none"}
    if not session.settings.kitty_keyboard:
        wanted["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    importlib.import_module("axtui.ui.app")
    for name in added:
        del os.environ[name]


async def run_client(session: Session, opening: Opening, shell_attributes: list[Any]) -> Ending:
    is_for_model = opening.prompt and kind_of(opening.prompt) == "followup" and opening.session_to_open is None
    if is_for_model and session.settings.model:
        opening = await _send_prompt_first(session, opening)
    _import_client(session)
    from axtui.ui.app import AxtuiApp
    from axtui.ui.driver import TerminalDriver
    from axtui.ui.textual_private import take_crash

    TerminalDriver.shell_attributes = shell_attributes
    app = AxtuiApp(session, opening)
    crashes = take_crash(app)
    app.call_after_refresh(_start_collecting_garbage)
    result = await app.run_async(mouse=session.settings.mouse)
    last_words = [explain(error) for error in crashes]
    if app.composer.unsaved_text:
        last_words.append(f"Your draft could not be saved. Here it is:\n\n{app.composer.unsaved_text}")
    resumable = False
    with suppress(AxtuiError):
        resumable = not app.runtime.sessions.is_empty(app.session.id)
    return Ending(app.return_code or 0, app.session.id if resumable else None, result == "demo", "\n".join(last_words))


def _start_collecting_garbage() -> None:
    gc.freeze()
    gc.enable()
