"""The tools of the toolkit that keep nothing between calls."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from axtui.runtime.dispatch import CallRun
from axtui.runtime.features import Feature
from axtui.tools.base import Tool


@cache
def _always() -> Sequence[Tool[Any]]:
    from axtui.features.toolkit.batch import Batch
    from axtui.tools.notebook_edit import NotebookEdit
    from axtui.tools.webfetch import WebFetch

    return Batch(), NotebookEdit(), WebFetch(lambda context, accesses: CallRun.of(context).permit(accesses))


@cache
def _recipe() -> Tool[Any]:
    from axtui.features.toolkit.recipes import ReadRecipe

    return ReadRecipe()


class MoreTools(Feature):
    def tools(self) -> Sequence[Tool[Any]]:
        return [*_always(), _recipe()] if self.session.settings.experimental.read_only_recipes else _always()
