"""The tool `verify_project`. The model picks among the checks, and never what they run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from axtui.config.verify import Tier
from axtui.permissions.access import Access
from axtui.tools.base import Arguments, Context, Output, Tool

if TYPE_CHECKING:
    from axtui.features.verification.checking import Batch
    from axtui.features.verification.feature import Verification

NAME = "verify_project"


class VerifyArguments(Arguments):
    checks: Annotated[list[str], Meta(description="Names of checks. Default: all.")] | None = None
    tier: Annotated[Tier, Meta(description="iteration runs only the quick ones.")] | None = None


class VerifyProject(Tool[VerifyArguments]):
    name = NAME
    description = "Run the project's own checks (tests, types, lint). Unlike a bash run, this counts as evidence."
    arguments = VerifyArguments

    def __init__(self, verification: "Verification", batch: "Batch | None" = None) -> None:
        """With `batch`, it is axtui's own call and runs exactly that."""
        self._verification = verification
        self._fixed = batch
        self._chosen: tuple[VerifyArguments, Batch] | None = None

    def _batch(self, arguments: VerifyArguments) -> "Batch":
        """The one that was judged is the one that runs."""
        from axtui.features.verification.checking import Batch

        if self._chosen is None or self._chosen[0] is not arguments:
            desk = self._verification.desk
            self._chosen = arguments, self._fixed or Batch.chosen(desk, arguments.checks or [], arguments.tier)
        return self._chosen[1]

    def accesses(self, arguments: VerifyArguments, context: Context) -> Sequence[Access]:
        return self._batch(arguments).accesses()

    async def run(self, arguments: VerifyArguments, context: Context) -> Output:
        return await self._batch(arguments).run(context)
