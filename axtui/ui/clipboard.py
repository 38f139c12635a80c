"""Copying, by every route there is, and saying only what is known to have worked."""

import asyncio
import os
import subprocess
from typing import TYPE_CHECKING

from axtui.ui.pieces import counted

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

PATIENCE = 5


def copy(app: "AxtuiApp", text: str) -> None:
    app.copy_to_clipboard(text)  # OSC 52, which reaches through SSH, and which no terminal confirms
    app.run_worker(_copy_by_program(app, text))


async def _copy_by_program(app: "AxtuiApp", text: str) -> None:
    size = counted(text.count("\n") + 1, "line") if "\n" in text else counted(len(text), "character")
    in_tmux = "TMUX" in os.environ and await asyncio.to_thread(_to_tmux, text)
    if "SSH_CONNECTION" not in os.environ and await asyncio.to_thread(_to_desktop, text):
        app.flash(f"Copied {size}.")
    elif in_tmux:
        app.flash(f"Copied {size} to tmux, which passes it to your terminal if that allows OSC 52.")
    else:
        app.flash(f"Sent {size} to your terminal, which copies it if it allows OSC 52.")


def _to_tmux(text: str) -> bool:
    """By default tmux drops a program's OSC 52, but sends its own."""
    try:
        command = ["tmux", "load-buffer", "-w", "-"]
        return not subprocess.run(command, input=text.encode(), capture_output=True, timeout=PATIENCE).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def _to_desktop(text: str) -> bool:
    import pyperclip

    try:
        pyperclip.copy(text)
        return pyperclip.paste() == text
    except (pyperclip.PyperclipException, OSError):
        return False
