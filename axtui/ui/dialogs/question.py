from typing import TYPE_CHECKING

from axtui.ui.dialogs.base import Dialog

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def waiting_question(app: "AxtuiApp") -> Dialog | None:
    return None
