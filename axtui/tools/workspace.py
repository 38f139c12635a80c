"""What the tools of one session share."""

import errno
import os
from collections.abc import Callable, Collection
from pathlib import Path

from axtui.paths import MAX_PATH_CHARACTERS
from axtui.tools.jobs import Jobs


class Workspace:
    def __init__(
        self,
        root: Path,
        scratch: Path,
        hidden_variables: Collection[str] = (),
        readable: Callable[..., bool] = lambda *asked: True,
    ) -> None:
        self.root = root.resolve()
        self.scratch = scratch
        """The session's own folder, for command logs. Made when first needed."""
        self.readable = readable
        """`Policy.readable`: whether a tool may read a resolved path without asking."""
        self.seen: dict[Path, bytes] = {}
        """The digest of each file as the model last knew it."""
        self.jobs = Jobs(self.root, scratch, hidden_variables)

    def resolve(self, name: str) -> Path:
        """Absolute, with `~` and links resolved."""
        if len(name) > MAX_PATH_CHARACTERS:  # which the system would refuse too, but pathlib takes seconds over
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG), f"{name[:80]}…")
        path = os.path.realpath(self.root / os.path.expanduser(name))
        # After a link that loops, `realpath` leaves the rest of the path unresolved.
        if os.path.realpath(path := os.path.realpath(path)) != path:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), name)
        return Path(path)

    def label(self, path: Path) -> str:
        """How results name a path: relative inside the project, and always valid Unicode."""
        shown = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        return os.fsencode(shown).decode(errors="replace")

    async def aclose(self) -> None:
        await self.jobs.aclose()
