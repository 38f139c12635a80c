"""/evidence: criteria against evidence, findings and output. Here the user approves, signs off and exports."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rich.segment import Segment

from axtui.features.verification.desk import Desk, Reference
from axtui.features.verification.exporting import export_bundle
from axtui.features.verification.feature import Verification
from axtui.tools.base import counted
from axtui.ui.dialogs.base import Hints, ListDialog, TextDialog
from axtui.ui.panels.verdict_rows import check_row, criterion_row, finding_row, marked
from axtui.ui.pieces import paragraph, short_path, spread
from axtui.ui.render.text import Row
from axtui.verify import report
from axtui.verify.bench import Assessment
from axtui.verify.evidence import Tree
from axtui.verify.findings import Finding
from axtui.verify.running import without_banners
from axtui.verify.verdict import Breach, CheckState, CriterionState, standing

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

LISTED_FINDINGS = 500
LISTED_RESULTS = 50


@dataclass(frozen=True)
class Offer:
    """Something to do with a `verify_project` result that passed."""

    label: str
    run: Callable[["AxtuiApp", Reference], object]


OFFERS: list[Offer] = []


@dataclass(frozen=True)
class _Item:
    group: str
    row: Row
    open: Callable[[], object]


class _Detail(TextDialog):
    """Something to read, and perhaps one thing to do about it."""

    def __init__(
        self,
        app: "AxtuiApp",
        title: str,
        text: str,
        deed: tuple[str, Callable[[], object]] | None = None,
        diff: str = "",
    ) -> None:
        super().__init__(app, title, partial(self._draw, text, diff))
        self._deed = deed

    def _draw(self, text: str, diff: str, width: int) -> Sequence[Row]:
        from axtui.ui.render.diff import diff_rows

        rows = paragraph(text, self.app.palette.text, width)
        return [*rows, [], *diff_rows(diff, width, self.app.palette)] if diff else rows

    def hints(self) -> Hints:
        return [*([("dialog_accept", self._deed[0])] if self._deed else []), ("dialog_close", "back")]

    def dialog_accept(self, _: str) -> object:
        self.app.close_dialog(self)
        return self._deed[1]() if self._deed else None


def _desk(app: "AxtuiApp") -> Desk:
    return app.session.feature(Verification).desk


async def export(app: "AxtuiApp", path: str = "") -> None:
    app.session.history.note(f"The audit bundle is in {short_path(await export_bundle(_desk(app), path))}")


def _tree(tree: Tree) -> str:
    return f"{tree.commit[:10]} + content {tree.digest[:10]}" if tree.commit else f"content {tree.digest[:10]}"


def _clock(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(milliseconds / 1000))


class EvidenceDialog(ListDialog[_Item]):
    empty = "Looking at the files…"

    def __init__(self, app: "AxtuiApp") -> None:
        super().__init__(app, "Evidence")
        self._desk = _desk(app)
        self._shown: Assessment | None = None
        self._desk.refresh_soon(even_the_first=True)

    def body(self, width: int, height: int) -> list[Row]:
        palette, latest = self.app.palette, self._desk.latest
        if latest is None:
            return super().body(width, height)
        if latest is not self._shown:
            self._shown, self.items = latest, list(self._items(latest))
            self.move_to(self.position)
        verdict = latest.verdict
        words = "The files may have changed since: " * self._desk.overtaken + report.headline(verdict)
        head = paragraph(words, palette.text + palette.bold, width, 2)
        if latest.base and latest.candidate:
            contract = f"contract v{verdict.contract_version}" if verdict.contract_version else "no contract"
            where = f"{contract} · {counted(len(latest.changes), 'file')} changed · {_tree(latest.candidate)}"
            head += paragraph(where, palette.muted, width, 1)
        return [*head, [], *super().body(width, height - len(head) - 1)]

    def item_row(self, item: _Item, width: int) -> Row:
        return spread([Segment(f"{item.group:<10}", self.app.palette.muted), *item.row], [], width)

    def hints(self) -> Hints:
        return [("dialog_accept", "open"), ("dialog_close", "close")]

    def dialog_accept(self, _: str) -> object:
        return self.selected.open() if self.selected else None

    def _items(self, assessment: Assessment) -> Iterator[_Item]:
        app, facts = self.app, assessment.facts
        for breach in facts.conduct.breaches if facts.conduct else ():
            yield _Item("policy", marked(app, "awaiting", breach.what), partial(self._breach, breach))
        for criterion in facts.criteria:
            yield _Item(
                "criterion", criterion_row(app, criterion, facts), partial(self._criterion, criterion, assessment)
            )
        for state in facts.checks:
            yield _Item("check", check_row(app, state), partial(self._check, state))
        for finding in facts.findings[:LISTED_FINDINGS]:
            yield _Item("diff", finding_row(app, finding), partial(self._finding, finding, assessment))
        yield _Item("export", [Segment("  Save the audit bundle", app.palette.text)], self._export)
        references = self._desk.references.newest(LISTED_RESULTS)
        if passed := next((each for each in references if each.passed), None):
            for offer in OFFERS:
                yield _Item("", [Segment(f"  {offer.label}", app.palette.text)], partial(self._take, offer, passed))
        for each in references:
            row = marked(
                app, "met" if each.passed else "failed", _clock(each.at)[11:], f"{each.summary} · {each.part_id}"
            )
            yield _Item("run", row, partial(self._reference, each))

    async def _export(self) -> None:
        self.app.close_dialog(self)
        await export(self.app)

    def _take(self, offer: Offer, reference: Reference) -> object:
        self.app.close_dialog(self)
        return offer.run(self.app, reference)

    def _granting(self, verb: str, key: str, what: str) -> tuple[str, Callable[[], object]]:
        """The key names the content that was on screen, so a later change is not covered."""
        return verb, partial(self._desk.grant, key, what)

    def _breach(self, breach: Breach) -> None:
        text = f"{breach.what}.\n\nNothing is accepted until you have acknowledged this."
        self.app.open(_Detail(self.app, "Policy", text, self._granting("acknowledge", breach.key, breach.what)))

    def _criterion(self, state: CriterionState, assessment: Assessment) -> None:
        criterion, (where, why) = state.criterion, standing(state, assessment.facts)
        lines = [criterion.text, "", f"Judged by: {report.judged_by(criterion, [])}", f"{where.capitalize()}: {why}"]
        if review := state.review:
            lines += [
                "",
                f"Model review (probabilistic{', stale' * state.review_stale}): {review.answer}. {review.reason}",
                f"By {review.model}, configuration {review.configuration}, on {_tree(review.candidate)}",
            ]
        by_hand = criterion.sign_off or criterion.review or not (criterion.checks or criterion.forbid)
        deed = self._granting("sign off for this content", state.sign_off_key, f"sign-off: {criterion.text}")
        offered = deed if by_hand and not state.signed_off else None
        self.app.open(_Detail(self.app, f"Criterion {criterion.id}", "\n".join(lines), offered))

    def _check(self, state: CheckState) -> None:
        lines = [f"$ {state.check.command}", report.state_words(state)]
        if run := state.envelope:
            output = self._desk.bench.ledger.output(run)
            lines += [
                f"Exit code {run.exit_code} after {(run.ended - run.started) / 1000:.1f} s, at {_clock(run.ended)}",
                f"On {_tree(run.candidate)}{' (clean)' * run.clean}, environment {run.environment.fingerprint}",
                *(f"✗ {each.name}  {each.message}" for each in run.failures),
                "",
                "Its output went with its session." if output is None else without_banners(output) or "No output.",
            ]
        self.app.open(_Detail(self.app, f"Check {state.check.name}", "\n".join(lines)))

    async def _finding(self, finding: Finding, assessment: Assessment) -> None:
        changes = [change for change in assessment.changes if change.path == finding.path]
        diff = "".join(each.text for each in await self._desk.bench.worktree.diffs(changes))
        # An approval covers the file's content, and so all that was found in it.
        text = "\n".join(each.detail for each in assessment.facts.findings if each.key == finding.key)
        deed = self._granting("approve this content", finding.key, str(finding)) if finding.blocks else None
        self.app.open(_Detail(self.app, finding.path, text, deed, diff))

    def _reference(self, reference: Reference) -> None:
        lines = [
            f"{reference.summary}, at {_clock(reference.at)}",
            "",
            f"sessionID  {reference.session_id}",
            f"messageID  {reference.message_id}",
            f"partID     {reference.part_id}",
        ]
        offers = ((offer.label, partial(self._take, offer, reference)) for offer in OFFERS if reference.passed)
        self.app.open(_Detail(self.app, "verify_project", "\n".join(lines), next(offers, None)))
