"""Evidence, failures, criteria and plans. /verify and /task are the session's own commands."""

from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.features.verification.feature import GO_AHEAD, Verification
from axtui.ui.action import Action
from axtui.ui.pieces import one_line

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


async def open_evidence(app: "AxtuiApp", argument: str) -> None:
    from axtui.ui.dialogs.evidence import EvidenceDialog, export

    word, _, path = argument.partition(" ")
    if word == "export":
        await export(app, path.strip())
    elif word:
        raise Invalid("/evidence takes nothing, or: export [PATH]")
    else:
        app.open(EvidenceDialog(app))


async def send_failures(app: "AxtuiApp", _: str) -> None:
    if app.session.busy:
        raise Invalid("The model is still at work. Its result is checked when it stops.")
    if not (text := app.session.feature(Verification).failures()):
        raise Invalid("There is no fresh failure to send. /verify runs the checks.")
    await app.session.submit(text, as_prompt=True)
    app.transcript.follow()


def add_criterion(app: "AxtuiApp", text: str) -> None:
    contract = app.session.feature(Verification).add_criterion(text)
    criterion = contract.criteria[-1]
    means = "a model review" if criterion.review else "your sign-off"
    app.session.history.note(f'Contract v{contract.version} adds "{one_line(criterion.text, 200)}", met by {means}.')


async def approve_plan(app: "AxtuiApp", _: str) -> None:
    verification = app.session.feature(Verification)
    if not verification.plan_ready:
        raise Invalid("There is no plan to approve. A turn that ends in plan mode leaves one.")
    verification.leave_plan_mode()
    await app.session.submit(GO_AHEAD)
    app.transcript.follow()


ACTIONS = [
    Action("evidence_open", "composer", "Show what the verdict rests on", open_evidence, "evidence", "[export [PATH]]"),
    Action("verify_send_failures", "composer", "Send the failures back to the model", send_failures, "fix"),
    Action(
        "verify_add_criterion",
        "composer",
        "Make the latest correction a criterion",
        add_criterion,
        "criterion",
        "[TEXT]",
    ),
    Action("plan_approve", "composer", "Approve the plan, and leave plan mode", approve_plan, "approve-plan"),
]
