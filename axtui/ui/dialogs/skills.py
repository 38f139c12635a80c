"""/skills: what can be used, what was skipped and why, and the candidates."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from axtui.features.skills.candidates import Candidate, SkillCandidates
from axtui.features.skills.feature import Skills
from axtui.features.skills.publishing import skill_path
from axtui.ui.dialogs.base import Choice, Hints, Picker, TextDialog
from axtui.ui.pieces import paragraph, short_path

if TYPE_CHECKING:
    from axtui.ui.app import AxtuiApp


def _reading(app: "AxtuiApp", title: str, text: str) -> None:
    app.open(TextDialog(app, title, partial(paragraph, text, app.palette.text)))


class SkillsDialog(Picker):
    most_rows = 20

    def __init__(self, app: "AxtuiApp") -> None:
        skills, choices = app.session.feature(Skills), list[Choice]()
        deeds: list[Callable[[], object]] = []

        def add(label: str, detail: str, aside: str, deed: Callable[[], object]) -> None:
            choices.append(Choice(str(len(deeds)), label, detail, aside))
            deeds.append(deed)

        for each in SkillCandidates(app.runtime).all():
            if each.status != "retired":
                add(each.name, each.proposal.description, f"candidate · {each.status}", partial(self._review, each))
        for name, entry in skills.slash_names().items():
            add(f"/{name}", entry.description, entry.place.kind, partial(app.composer.field.replace, 0, 0, f"/{name} "))
        for entry in skills.entries():
            if not entry.for_user:
                text = f"{short_path(entry.path)}\n\n{entry.body}"
                add(entry.name, entry.description, "model only", partial(_reading, app, entry.name, text))
        for problem in skills.problems:
            label = short_path(problem.path.relative_to(problem.path.parent.parent))
            add(label, problem.reason, "skipped", partial(_reading, app, label, str(problem)))
        super().__init__(app, "Skills and commands", choices, lambda index: deeds[int(index)]())
        if not choices:
            self.empty = f"None yet. A skill is {skill_path('NAME')}, and a command is .ax-code/command/NAME.md."

    def _review(self, candidate: Candidate) -> None:
        self.app.open(_CandidateDialog(self.app, candidate))


class _CandidateDialog(TextDialog):
    """A candidate is promoted only from where its text is shown."""

    def __init__(self, app: "AxtuiApp", candidate: Candidate) -> None:
        super().__init__(app, "Skill candidate", partial(paragraph, candidate.account(), app.palette.text))
        self._name, self._candidates = candidate.name, SkillCandidates(app.runtime)
        self._deeds: dict[str, tuple[str, Callable[[], Awaitable[str]]]] = {}
        if candidate.status == "validated":
            self._deeds["Promote"] = f"write {skill_path(self._name)}", self._promote
        self._deeds["Retire"] = "remove its file" if candidate.status == "promoted" else "withdraw it", self._retire

    def hints(self) -> Hints:
        return [("dialog_accept", f"{' or '.join(self._deeds).lower()}…"), ("dialog_close", "close")]

    def dialog_accept(self, _: str) -> None:
        choices = [Choice(verb, verb, detail) for verb, (detail, _) in self._deeds.items()]
        self.app.open(Picker(self.app, self._name, choices, self._do))

    async def _do(self, verb: str) -> None:
        self.app.session.history.note(await self._deeds[verb][1]())
        self.app.close_dialog(self)

    async def _promote(self) -> str:
        await self._candidates.promote(self._name)
        return f"Promoted {self._name} to {skill_path(self._name)}. It can be used from the next message on."

    async def _retire(self) -> str:
        return f"Retired {self._candidates.retire(self._name).name}."
