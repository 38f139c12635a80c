"""What /evidence offers to do with a run that passed: propose a skill, or validate a candidate."""

from typing import TYPE_CHECKING

from axtui.errors import Invalid
from axtui.features.skills.candidates import SkillCandidates
from axtui.features.skills.proof import clean_revision, prove
from axtui.features.skills.proposals import Citation, Proposal, checked_text
from axtui.features.verification.desk import Reference
from axtui.ui.dialogs.base import Choice, Hints, Picker, Prompt
from axtui.ui.dialogs.evidence import Offer
from axtui.ui.editing.field import Field

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp

_QUESTIONS = {
    "name": "The skill's name, such as add-migration.",
    "description": "What it does, in a sentence. The model picks a skill by this.",
    "applicability": "When it applies, and when it does not.",
    "procedure": "The steps to follow, in Markdown.",
}


def _citation(reference: Reference) -> Citation:
    return Citation(reference.session_id, reference.message_id, reference.part_id)


class _Question(Prompt):
    """One of the proposal's texts. Going back and forth keeps them all."""

    def __init__(self, app: "AxtuiApp", citation: Citation, fields: dict[str, Field], number: int = 0) -> None:
        self._citation, self._fields, self._number = citation, fields, number
        self._key = list(_QUESTIONS)[number]
        self._is_last = number == len(_QUESTIONS) - 1
        title = f"Propose a skill · {self._key} · {number + 1} of {len(_QUESTIONS)}"
        super().__init__(app, title, fields[self._key], self._answered, _QUESTIONS[self._key])

    def hints(self) -> Hints:
        return [
            ("dialog_accept", "propose" if self._is_last else "next"),
            *([("input_newline", "new line")] if self._key in ("applicability", "procedure") else []),
            ("dialog_close", "back" if self._number else "cancel"),
        ]

    def dialog_close(self, _: str) -> None:
        self.app.close_dialog(self)
        if self._number:
            self._ask(self._number - 1)

    def _ask(self, number: int) -> None:
        self.app.open(_Question(self.app, self._citation, self._fields, number))

    async def _answered(self, text: str) -> None:
        candidates, text = SkillCandidates(self.app.runtime), checked_text(self._key, text)
        if self._key == "name":
            candidates.require_unused(text)
        if not self._is_last:
            self._ask(self._number + 1)
            return
        texts = {key: field.text for key, field in self._fields.items()}
        name = (await candidates.propose(Proposal(**texts, evidence=self._citation))).name
        self.app.session.history.note(f"Proposed the skill {name}. To validate it: /new, /verify, then /evidence.")


async def _propose(app: "AxtuiApp", reference: Reference) -> None:
    """Says what is wrong with the evidence before anything is typed."""
    prove(app.runtime, citation := _citation(reference), await clean_revision(app.runtime))
    app.open(_Question(app, citation, {key: Field() for key in _QUESTIONS}))


def _validate(app: "AxtuiApp", reference: Reference) -> None:
    candidates = SkillCandidates(app.runtime)
    waiting = [each for each in candidates.all() if each.status in ("proposed", "validated")]
    if not waiting:
        raise Invalid("No skill candidate is waiting for validation.")

    async def validate(name: str) -> None:
        await candidates.validate(name, _citation(reference))
        app.session.history.note(f"Validated the skill {name}. Read and promote it in /skills.")

    choices = [Choice(each.name, each.name, each.proposal.description, each.status) for each in waiting]
    app.open(Picker(app, "Validate a skill candidate", choices, validate))


OFFERS = [Offer("Propose a skill", _propose), Offer("Validate a skill candidate", _validate)]
