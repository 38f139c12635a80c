"""A session's isolation. It follows the settings as they change, and loads nothing more while they ask for none."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from axtui.config.settings import Settings

if TYPE_CHECKING:
    from axtui.tools.bubblewrap import Bubblewrap


class View(Struct):
    """What one command needs besides the project."""

    folder: Path
    """Where it starts. As writable as the project."""
    logs: Path
    reads: Sequence[Path]
    """Shown read-only even inside /tmp, but never where the sandbox hides something on purpose."""


class Sandbox:
    def __init__(self, root: Path, data_folder: Path, settings: Callable[[], Settings]) -> None:
        self._root = root
        self._data_folder = data_folder
        self._settings = settings
        self._bubblewrap: Bubblewrap | None = None

    @property
    def description(self) -> str:
        """For the model, which would otherwise try to repair what it may not do."""
        settings = self._settings()
        if settings.isolation == "none":
            return ""
        writable = "/tmp" if settings.isolation == "read-only" else "the project folder and /tmp"
        network = "" if settings.isolation_network else " There is no network, not even between two commands."
        return (
            f"Commands run in a sandbox, where they can write only to {writable}. That /tmp is theirs alone, so the "
            f"file tools do not see it.{network} If the task needs more, tell the user."
        )

    def wrap(self, argv: Sequence[str], view: View) -> Sequence[str]:
        settings = self._settings()
        if settings.isolation == "none":
            return argv
        from axtui.tools.bubblewrap import Bubblewrap

        self._bubblewrap = self._bubblewrap or Bubblewrap(self._root, self._data_folder)
        return self._bubblewrap.wrap(argv, settings, view)

    async def aclose(self) -> None:
        if self._bubblewrap:
            await self._bubblewrap.aclose()
