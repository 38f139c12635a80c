"""The MCP servers."""

from typing import TYPE_CHECKING

from axtui.features.mcp.feature import SUMMARY, USAGE, Mcp
from axtui.ui.action import Action

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def open_mcp(app: "AxtuiApp", name: str) -> None:
    from axtui.ui.dialogs.mcp import McpDialog

    feature = app.session.feature(Mcp)
    feature.start()
    if name:
        feature.offer.pool.reconnect(name)
    app.open(McpDialog(app, feature.offer, name))


ACTIONS = [Action("mcp_open", "composer", SUMMARY, open_mcp, "mcp", USAGE)]
