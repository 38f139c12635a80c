"""The flags that every way of running a session shares, and the session that they describe."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from axtui.config.settings import Effort, PermissionMode, ToolProfile, WireProtocol
from axtui.errors import Invalid

if TYPE_CHECKING:
    from axtui.runtime.runtime import Runtime
    from axtui.runtime.session import Session

_SETTINGS = ("model", "base_url", "protocol", "effort", "permission_mode", "tool_profile", "super_long")


def add_settings_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="ID", help="provider/id, or the id alone with --base-url")
    parser.add_argument("--base-url", metavar="URL", help="a model server, such as http://localhost:8080/v1")
    parser.add_argument("--protocol", choices=get_args(WireProtocol), help="what that server speaks (default: chat)")
    parser.add_argument("--effort", choices=get_args(Effort), help="how hard the model should think")
    parser.add_argument("--permission-mode", choices=get_args(PermissionMode), help="what runs unasked (default: ask)")
    parser.add_argument("--tool-profile", choices=get_args(ToolProfile), help="fewer tools suit small models")
    parser.add_argument(
        "--super-long", action="store_const", const=True, help="let an unattended run last 72 hours instead of 2"
    )


def add_session_flags(parser: argparse.ArgumentParser) -> None:
    add_settings_flags(parser)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("-r", "--resume", nargs="?", const="", metavar="ID", help="open that session, or pick one")
    which.add_argument("-c", "--continue", dest="latest", action="store_true", help="go on with the latest session")


def settings_flags(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _SETTINGS if (value := getattr(options, name)) is not None}


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError as error:
        raise Invalid("The current folder no longer exists.") from error


def open_session(runtime: "Runtime", options: argparse.Namespace) -> "Session":
    if options.resume:
        return runtime.session(options.resume)
    return runtime.latest_session() if options.latest else runtime.new_session()


def trust_notices(runtime: "Runtime", how: str) -> tuple[str, ...]:
    notices = []
    if keys := ", ".join(runtime.withheld_settings):
        notices.append(f"This folder's .ax-code/axtui.json sets {keys}, which is ignored until you trust it: {how}.")
    if not runtime.trusted and (runtime.directory / ".mcp.json").exists():
        notices.append(f"This folder's .mcp.json starts no server until you trust it: {how}.")
    return tuple(notices)
