"""Which servers there are: those of the settings, and those of a trusted project's `.mcp.json`."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from axtui.config.datafile import check, read_json
from axtui.config.extensions import McpServer
from axtui.errors import Invalid
from axtui.paths import MCP_FILE

# Other clients write that file too. Their own keys are passed over, and so is `timeout`, whose unit they differ on.
_SHARED_KEYS = {field.name for field in fields(McpServer)} - {"timeout"}
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Entry:
    origin: str
    server: McpServer | None = None
    """As written, so that showing it shows no variable's value. None if there is a `problem`."""
    problem: str = ""
    withheld: bool = False


def entries(settings: Mapping[str, McpServer], directory: Path, trusted: bool) -> dict[str, Entry]:
    """By name. The settings win over the file."""
    return _shared_entries(directory / MCP_FILE, trusted) | {
        name: Entry("the settings", server) for name, server in settings.items()
    }


def _shared_entries(path: Path, trusted: bool) -> dict[str, Entry]:
    if not path.is_file():
        return {}
    if not trusted:
        return {MCP_FILE: Entry(MCP_FILE, problem="Its servers start once you /trust this folder.", withheld=True)}
    try:
        content = read_json(path)
        servers = content.get("mcpServers", content.get("servers", content))
        if not isinstance(servers, dict):
            raise Invalid(f'{path}: "mcpServers" must be an object, with a key for each server')
    except Invalid as error:
        return {MCP_FILE: Entry(MCP_FILE, problem=str(error))}
    return {name: _shared_entry(written) for name, written in servers.items()}


def _shared_entry(written: object) -> Entry:
    if isinstance(written, dict):
        written = {key: value for key, value in written.items() if key in _SHARED_KEYS}
    try:
        return Entry(MCP_FILE, check(written, McpServer, MCP_FILE))
    except Invalid as error:
        return Entry(MCP_FILE, problem=str(error))


def expanded(server: McpServer) -> McpServer:
    """With `${NAME}` and `${NAME:-default}` filled in from the environment."""

    def value(found: re.Match[str]) -> str:
        name, default = found.groups()
        if default is None and name not in os.environ:
            raise Invalid(f"The variable {name} is not set. Set it, or write ${{{name}:-default}}.")
        return os.environ.get(name) or default or ""

    def fill(text: str | None) -> str:
        return _VARIABLE.sub(value, text or "")

    return replace(
        server,
        command=os.path.expanduser(fill(server.command)),
        args=[fill(argument) for argument in server.args],
        env={name: fill(text) for name, text in server.env.items()},
        cwd=os.path.expanduser(fill(server.cwd)),
        url=fill(server.url),
        headers={name: fill(text).strip() for name, text in server.headers.items()},
    )
