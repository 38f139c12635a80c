"""/mcp: each server's state, with its error or its tools."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.mcp.connection import Connection
from axtui.features.mcp.feature import NO_SERVERS
from axtui.features.mcp.offer import Offer
from axtui.ui.dialogs.base import Hints, ListDialog
from axtui.ui.pieces import one_line, paragraph, spread
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

DETAIL_ROWS = 14


class McpDialog(ListDialog[Connection]):
    empty = NO_SERVERS

    def __init__(self, app: "AxtuiApp", offer: Offer, name: str) -> None:
        super().__init__(app, "MCP servers")
        self._offer = offer
        self.items = list(offer.pool.connections.values())
        self.move_to(next((index for index, server in enumerate(self.items) if server.name == name), 0))

    def rows(self, width: int, height: int) -> list[Row]:
        self.items = list(self._offer.pool.connections.values())
        self.move_to(self.position)
        return super().rows(width, height)

    def item_row(self, item: Connection, width: int) -> Row:
        palette, server = self.app.palette, item.entry.server
        colours = {"connected": palette.success, "failed": palette.error, "not trusted": palette.warning}
        target = (server.url or " ".join([server.command or "", *server.args])) if server else ""
        left = [Segment(one_line(item.name), palette.text), Segment(f"  {one_line(target)}", palette.muted)]
        return spread(left, [Segment(f" {item.status}", colours.get(item.state, palette.muted))], width)

    def body(self, width: int, height: int) -> list[Row]:
        room = min(DETAIL_ROWS, height - min(len(self.items), 3) - 1)
        each = [self._details(server, width, room) for server in self.items] if room > 1 else []
        # As tall as the tallest, so that the list stays in place while the choice moves.
        details = each[self.position] + [[]] * (max(map(len, each)) - len(each[self.position])) if each else []
        return super().body(width, height - len(details)) + details

    def _details(self, server: Connection, width: int, room: int) -> list[Row]:
        palette = self.app.palette
        if server.error:
            cause, _, printed = server.error.partition("\n")
            rows = paragraph(cause, palette.text, width, room)
            # What a program prints last says why it died.
            output = paragraph(printed, palette.muted, width) if printed else []
            rows += output[max(0, len(output) - room + len(rows)) :]
        else:
            rows = paragraph(self._about(server), palette.muted, width, room)
        return [[Segment("─" * width, palette.border)], *rows]

    def _about(self, server: Connection) -> str:
        names = [name for name, tool in self._offer.pool.tools.items() if tool.connection is server]
        admitted = [name for name in names if self._offer.admits(name)]
        facts = [f"From {server.entry.origin}."]
        if left_out := len(names) - len(admitted):
            facts.append(f"{left_out:,} left out by a deny rule or the tool profile.")
        if names and self._offer.discovering:
            facts.append(f"{len(set(admitted) & set(self._offer.selection.names)):,} selected by tool_search.")
        prefix = f"mcp__{server.name}__"
        if any(name.startswith(prefix) for name in admitted):
            facts.append(f"In rules and hooks, put {prefix} before a name.")
        return f"{' '.join(facts)}\n{', '.join(name.removeprefix(prefix) for name in admitted)}".strip()

    def hints(self) -> Hints:
        allowed = self.selected is not None and not self.selected.entry.withheld
        return [("dialog_accept", "reconnect")] * allowed + [("dialog_close", "close")]

    def dialog_accept(self, _: str) -> None:
        if self.selected:
            self._offer.pool.reconnect(self.selected.name)
