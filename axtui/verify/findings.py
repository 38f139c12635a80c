"""What diff review can say about a file."""

from typing import Literal

from msgspec import Struct

from axtui.verify.contract import Notable

Kind = Notable | Literal["scope", "protected", "secret", "test", "new_test", "snapshot", "configuration", "ci"]
Needs = Literal["approval", "rework"] | None
"""`approval` is a change to the acceptance criteria. `rework` is the model's to take back. None only informs."""


class Finding(Struct, frozen=True):
    kind: Kind
    detail: str
    needs: Needs = None
    path: str = ""
    key: str = ""
    """Names the file's content before and after, which is what an approval covers."""
    approved: bool = False

    @property
    def blocks(self) -> bool:
        return self.needs is not None and not self.approved

    def __str__(self) -> str:
        return f"{self.path}: {self.detail}"
