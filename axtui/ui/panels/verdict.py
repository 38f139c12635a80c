"""The live verdict: a section of the sidebar, or one line above the composer. It reads only what is cached."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.verification.feature import Verification
from axtui.ui.pieces import hint, hints, joined, paragraph, spread
from axtui.ui.render.text import Row

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp
    from axtui.verify.bench import Assessment

LOOK_SECONDS = 3.0
REST_PER_LOOK = 300
"""Times as long as a look takes, which keeps an idle client under 1% of a core in a repository of any size."""

_PLAN_KEY = ("plan_approve", "approves the plan")
_AS_CONTRACT = "/task does so as a contract"


def _worth_showing(verification: Verification) -> "Assessment | None":
    """A project with nothing to check gets its one line under the answer, and no more."""
    latest = verification.latest
    facts = latest.facts if latest else None
    return latest if facts and (facts.checks or facts.contract or facts.blockers) else None


def keep_verdict_live(app: "AxtuiApp") -> None:
    """Not every terminal reports focus, and an editor beside it takes none. Each look redraws, and so leads here."""
    verification = app.session.feature(Verification)
    if _worth_showing(verification) and not app.session.busy and "verdict" not in app.timers.pending:
        rest = max(LOOK_SECONDS, verification.desk.seconds_to_assess * REST_PER_LOOK)
        app.timers.start("verdict", rest, verification.refresh_soon)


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
