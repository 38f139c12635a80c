"""Runs the client on a session, with Textual set up before it is imported."""

import gc
import os
from dataclasses import dataclass
from typing import Any

from axtui.runtime.faults import explain
from axtui.runtime.session import Session
from axtui.ui.opening import Opening


@dataclass
class Ending:
    exit_code: int
    session_id: str | None
    """None if there is nothing to resume."""
    wants_demo: bool = False
    last_words: str = ""


async def run_client(session: Session, opening: Opening, shell_attributes: list[Any]) -> Ending:
    # Textual reads these at import. They are not for the commands that the model runs.
    wanted = {"ESCDELAY": "25", "TEXTUAL_FPS": "1000", "TEXTUAL_ANIMATIONS": "none"}
    if not session.settings.kitty_keyboard:
        wanted["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    added = {name: value for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    from axtui.ui.app import AxtuiApp
    from axtui.ui.driver import TerminalDriver
    from axtui.ui.textual_private import take_crash

    for name in added:
        del os.environ[name]

    TerminalDriver.shell_attributes = shell_attributes
    app = AxtuiApp(session, opening)
    crashes = take_crash(app)
    app.call_after_refresh(_start_collecting_garbage)
    result = await app.run_async(mouse=session.settings.mouse)
    last_words = [explain(error) for error in crashes]
    if app.composer.unsaved_text:
        last_words.append(f"Your draft could not be saved. Here it is:\n\n{app.composer.unsaved_text}")
    resumable = not app.runtime.sessions.is_empty(app.session.id)
    return Ending(app.return_code or 0, app.session.id if resumable else None, result == "demo", "\n".join(last_words))


def _start_collecting_garbage() -> None:
    gc.freeze()
    gc.enable()
