"""The live verdict: a section of the sidebar, or one line above the composer. It reads only what is cached."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.verification.feature import Verification
from axtui.ui.pieces import hint, hints, joined, paragraph, spread
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp
    from axtui.verify.bench import Assessment

_PLAN_KEY = ("plan_approve", "approves the plan")
_AS_CONTRACT = "/task does so as a contract"


def _worth_showing(verification: Verification) -> "Assessment | None":
    """A project with nothing to check gets its one line under the answer, and no more."""
    latest = verification.latest
    facts = latest.facts if latest else None
    return latest if facts and (facts.checks or facts.contract or facts.blockers) else None


def section(app: "AxtuiApp", width: int, height: int) -> list[Row]:
    verification, palette, rows = app.session.feature(Verification), app.palette, list[Row]()
    if verification.plan_ready:
        rows += [[Segment("Plan", palette.text + palette.bold)], *hints(app, [_PLAN_KEY], width)]
        rows += paragraph(_AS_CONTRACT, palette.muted, width)
    if latest := _worth_showing(verification):
        from axtui.ui.panels.verdict_rows import summary

        rows += [[]] * bool(rows) + summary(app, latest, verification.overtaken, width, height)
    return rows


def strip(app: "AxtuiApp", width: int) -> list[Row]:
    verification = app.session.feature(Verification)
    if verification.plan_ready:
        offers = [hint(app, *_PLAN_KEY), [Segment(_AS_CONTRACT, app.palette.muted)]]
        return [spread(joined(offers, Segment("  ")), [], width)]
    if (latest := _worth_showing(verification)) is None or app.session.busy:
        return []
    from axtui.ui.panels.verdict_rows import one_row

    return [one_row(app, latest, verification.overtaken, width)]
