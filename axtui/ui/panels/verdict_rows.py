"""How a verdict and its parts look. Every state has a sign of its own, so that none rests on colour."""

from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.tools.base import counted
from axtui.ui.pieces import button, hint, hints, joined, one_line, paragraph, spread
from axtui.ui.render.text import Row
from axtui.verify import report
from axtui.verify.bench import Assessment
from axtui.verify.findings import Finding
from axtui.verify.verdict import CheckState, CriterionState, Facts, Standing, standing

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

_SIGNS: dict[Standing, tuple[str, str]] = {
    "met": ("✓", "success"),
    "failed": ("✗", "error"),
    "awaiting": ("!", "warning"),
    "stale": ("◌", "warning"),
    "missing": ("○", "muted"),
}


def marked(app: "AxtuiApp", where: Standing, text: str, remark: str = "") -> Row:
    palette, (glyph, role) = app.palette, _SIGNS[where]
    rest = [Segment(f"  {one_line(remark)}", palette.muted)] if remark else []
    return [Segment(f"{glyph} ", getattr(palette, role)), Segment(one_line(text), palette.text), *rest]


def check_row(app: "AxtuiApp", state: CheckState) -> Row:
    by_result: dict[str | None, Standing] = {
        "pass": "met",
        "fail": "failed",
        None: "stale" if state.stale else "missing",
    }
    name = state.check.name + " (hidden)" * state.check.hidden
    return marked(app, by_result.get(state.result, "awaiting"), name, report.state_words(state))


def criterion_row(app: "AxtuiApp", state: CriterionState, facts: Facts) -> Row:
    where, why = standing(state, facts)
    return marked(app, where, state.criterion.text + " (optional)" * (not state.criterion.required), why)


def finding_row(app: "AxtuiApp", finding: Finding) -> Row:
    where: Standing = "missing" if not finding.needs else "met" if finding.approved else "awaiting"
    return marked(app, where, finding.path, finding.detail + " (approved)" * finding.approved)


def _title(app: "AxtuiApp", assessment: Assessment, overtaken: bool) -> Row:
    verdict, palette = assessment.verdict, app.palette
    by_level: dict[str, Standing] = {"error": "failed", "warning": "awaiting", "info": "missing"}
    where = "met" if verdict.stop_reason == "ACCEPTED" else by_level[report.level(verdict)]
    glyph, role = _SIGNS["stale" if overtaken or verdict.cause.startswith("stale") else where]
    words = "Not judged yet" if overtaken else report.title(verdict)
    return [
        button(f"{glyph} {words}", getattr(palette, "muted" if overtaken else role) + palette.bold, "evidence_open")
    ]


def _gist(assessment: Assessment) -> str:
    """The cause, less what the title says."""
    verdict = assessment.verdict
    bare = verdict.stop_reason == "ACCEPTED" and verdict.contract_version is None
    return "no criteria were set" if bare else verdict.cause


def _keys(app: "AxtuiApp", assessment: Assessment) -> list[tuple[str, str]]:
    sendable = report.has_failures(assessment.facts) and not app.session.busy
    return [("verify_send_failures", "sends it back")] * sendable + [("evidence_open", "evidence")]


def one_row(app: "AxtuiApp", assessment: Assessment, overtaken: bool, width: int) -> Row:
    gist = "" if overtaken else f" · {one_line(_gist(assessment))}"
    keys = joined((hint(app, *key) for key in _keys(app, assessment)), Segment("  "))
    return spread([*_title(app, assessment, overtaken), Segment(gist, app.palette.muted)], [Segment(" "), *keys], width)


def summary(app: "AxtuiApp", assessment: Assessment, overtaken: bool, width: int, height: int) -> list[Row]:
    palette, facts, version = app.palette, assessment.facts, assessment.verdict.contract_version
    rows = [
        [
            button("Verdict", palette.text + palette.bold, "evidence_open"),
            Segment(f" contract v{version}" if version else "", palette.muted),
        ],
        _title(app, assessment, overtaken),
    ]
    keys = hints(app, _keys(app, assessment), width)
    if overtaken:
        return rows + paragraph("The files may have changed.", palette.muted, width, 1) + keys
    if not (version and assessment.verdict.stop_reason == "ACCEPTED"):
        rows += paragraph(_gist(assessment), palette.muted, width, 3)
    room = max(0, height - len(rows) - len(keys))
    parts = [criterion_row(app, state, facts)[:2] for state in facts.criteria[: room + 1]]
    parts += [check_row(app, state) for state in facts.checks[: room + 1]]
    if blockers := len(facts.blockers):
        parts.insert(0, marked(app, "awaiting", counted(blockers, "blocker") + " in the diff"))
    if len(parts) > room > 0:
        parts[room - 1] = [Segment("  …", palette.muted)]
    return rows + [spread(row, [], width) for row in parts[:room]] + keys
