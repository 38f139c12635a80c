"""`axtui doctor`: what works here, and how to fix what does not."""

import argparse
import asyncio
import locale
import os
import shutil
import subprocess
import sys
import textwrap
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from typing import Literal

from axtui import __version__
from axtui.cli import SUBCOMMANDS
from axtui.cli.options import add_settings_flags, current_folder, settings_flags, trust_notices
from axtui.cli.output import printable
from axtui.config.layers import user_settings_path
from axtui.config.settings import Settings
from axtui.errors import AxtuiError
from axtui.providers.connect import list_models, open_provider
from axtui.providers.endpoint import resolve
from axtui.runtime.runtime import Runtime
from axtui.tools.search import project_files
from axtui.ui.actions import ACTIONS, ACTIVE_TOGETHER
from axtui.ui.keymap import Keymap
from axtui.ui.theme import load_theme

Finding = tuple[Literal["ok", "note", "FIX"], str]
SMALL_WINDOW = 16_000


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui doctor", description=SUBCOMMANDS["doctor"])
    add_settings_flags(parser)
    return parser


def main(arguments: list[str]) -> int:
    return asyncio.run(_examine(parser().parse_args(arguments)))


async def _examine(options: argparse.Namespace) -> int:
    print(f"axtui {__version__}, Python {sys.version.split()[0]}, {sys.platform}")
    broken = _show("Terminal", list(_terminal()))
    try:
        runtime = Runtime(current_folder(), settings_flags(options))
    except AxtuiError as error:
        return _show("Settings and store", [("FIX", str(error))])
    async with aclosing(runtime):
        broken |= _show("Settings and store", list(_settings(runtime)))
        broken |= _show("Provider", [finding async for finding in _provider(runtime.settings)])
        broken |= _show("Tools", [finding async for finding in _tools(runtime)])
    return broken


def _show(title: str, findings: list[Finding]) -> int:
    print(f"\n{title}")
    width = shutil.get_terminal_size().columns
    for state, text in findings:
        first, rest = f"  {state:<6}", " " * 8
        print(
            textwrap.fill(
                printable(text),
                width,
                initial_indent=first,
                subsequent_indent=rest,
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
    return any(state == "FIX" for state, _ in findings)


def _terminal() -> Iterator[Finding]:
    term, (columns, rows) = os.environ.get("TERM", ""), shutil.get_terminal_size()
    if not sys.stdout.isatty():
        yield "note", "This output is not a terminal. The full-screen client needs one; `axtui run` does not."
    elif term in ("", "dumb"):
        yield "FIX", f'TERM is "{term}", which cannot move a cursor. Set TERM=xterm-256color.'
    elif columns < 80 or rows < 24:
        yield "note", f"The window is {columns}x{rows}. axtui is made for 80x24 or more."
    else:
        yield "ok", f"{term}, {columns}x{rows}"
    if locale.getencoding().lower().replace("-", "") != "utf8":
        yield "note", "The locale is not UTF-8, which the screen needs. Set LANG=C.UTF-8."
    if os.environ.get("COLORTERM") not in ("truecolor", "24bit"):
        yield "note", "Themes are rounded to 256 colours. If your terminal has more, set COLORTERM=truecolor."
    if "ZELLIJ" in os.environ or "STY" in os.environ:
        yield "note", "This multiplexer may take ctrl+s. Use /steer, or rebind input_submit_steer under keybinds."
    if "TMUX" in os.environ and shutil.which("tmux"):
        shown = subprocess.run(["tmux", "show", "-s"], capture_output=True, text=True).stdout
        advice = {
            "extended-keys off": "shift+enter sends (ctrl+j starts a line). Add: set -s extended-keys on",
            "escape-time 500": "Esc lags by half a second. Add: set -s escape-time 10",
            "set-clipboard off": "Copies stay inside tmux. Add: set -s set-clipboard external",
        }
        yield from (("note", f"tmux: {words}") for option, words in advice.items() if option in shown)


def _settings(runtime: Runtime) -> Iterator[Finding]:
    settings, path = runtime.settings, user_settings_path()
    yield "ok", f"{path}" + ("" if path.exists() else " does not exist yet, so the defaults apply")
    yield from (("note", notice) for notice in trust_notices(runtime, "axtui trust"))
    keymap = Keymap(settings.keymap, settings.keybinds, ACTIONS, ACTIVE_TOGETHER)
    yield from (("FIX", problem) for problem in keymap.problems)
    for check in lambda: load_theme(settings.theme), lambda: runtime.new_policy(runtime.database.folder):
        try:
            check()
        except AxtuiError as error:
            yield "FIX", str(error)
    if (health := runtime.database.query("PRAGMA quick_check(1)")[0][0]) == "ok":
        yield "ok", str(runtime.database.path)
    else:
        yield "FIX", f"{runtime.database.path} is damaged ({health}). Export what you need, and move it away."


async def _provider(settings: Settings) -> AsyncIterator[Finding]:
    """Asks for the list of models only, which costs nothing."""
    try:
        async with aclosing(open_provider(settings)) as provider:
            endpoint, listed, info = resolve(settings), await list_models(settings), await provider.describe()
    except AxtuiError as error:
        yield "FIX", str(error)
        return
    yield "ok", f"{endpoint.shown_url} answers, and will be spoken to in {endpoint.protocol}"
    if endpoint.model not in listed:
        yield "note", f'It does not list "{endpoint.model}". It lists: {", ".join(listed[:12]) or "nothing"}.'
    if info.tools is False:
        yield "FIX", f"{provider.name} cannot call tools, so it cannot work on files. Choose another model."
    if info.context_window is None:
        yield "note", f'The context window is unknown. Set it as models."{provider.name}".context_window.'
    elif info.context_window < SMALL_WINDOW:
        yield (
            "note",
            f"The context window is only {info.context_window:,} tokens. Raise it, or use --tool-profile core.",
        )
    else:
        yield "ok", f"{provider.name} has {info.context_window:,} tokens of context"


async def _tools(runtime: Runtime) -> AsyncIterator[Finding]:
    programs = {"bash": "Commands run in sh instead.", "git": "Undo and verification know no commits."}
    for name, without in programs.items():
        yield ("ok", found) if (found := shutil.which(name)) else ("note", f"{name} is not on the PATH. {without}")
    try:
        yield "ok", f"Search sees {len(await project_files(runtime.directory)):,} files here"
    except AxtuiError as error:
        yield "FIX", str(error)
    if runtime.settings.isolation != "none" and not shutil.which("bwrap"):
        yield "FIX", "Isolation is on, so no command runs until bubblewrap is installed."
    for name, server in runtime.settings.mcp.items():
        if server.command and "$" not in server.command and not shutil.which(server.command):
            yield "FIX", f'The MCP server "{name}" runs {server.command}, which is not on the PATH.'
