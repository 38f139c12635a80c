from typing import TYPE_CHECKING

from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def section(app: "AxtuiApp", width: int, height: int) -> list[Row]:
    return []


def strip(app: "AxtuiApp", width: int) -> list[Row]:
    return []
