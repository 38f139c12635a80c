"""Skills, Markdown commands and skill candidates."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from axtui.ui.action import Action
from axtui.ui.controls import verification

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def open_skills(app: "AxtuiApp", _: str) -> None:
    from axtui.ui.dialogs.skills import SkillsDialog

    app.open(SkillsDialog(app))


async def open_evidence(app: "AxtuiApp", argument: str) -> None:
    """/evidence with the offers to propose and validate. They join it here, so that start-up imports neither."""
    from axtui.ui.dialogs import evidence, proposal

    evidence.OFFERS.extend(offer for offer in proposal.OFFERS if offer not in evidence.OFFERS)
    await verification.open_evidence(app, argument)


ACTIONS = [
    Action("skills_open", "composer", "List skills, Markdown commands and skill candidates", open_skills, "skills"),
    *(replace(action, run=open_evidence) for action in verification.ACTIONS if action.id == "evidence_open"),
]
