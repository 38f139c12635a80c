"""What the tools of one session share."""

from pathlib import Path


class Workspace:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root = root.resolve()
        self.scratch = scratch
