"""What an undo or a redo would do, and how that is said."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from axtui.features.undo.records import FileChange
from axtui.tools.base import counted

MAX_LISTED = 20

EDITED_SINCE = "changed since"
TOO_LARGE = "too large to keep a copy of"
OUTSIDE = "outside the project"
FOREIGN = "changed while no tool was running"
BLOCKED = "something else is in its place"


@dataclass
class Plan:
    kind: Literal["undo", "redo"]
    prompt: str
    """The id of the turn's first message."""
    text: str
    moves: list[FileChange] = field(default_factory=list)
    """From what each file is now to what it will be."""
    in_place: list[FileChange] = field(default_factory=list)
    """Those that are already as they should be."""
    left: list[tuple[str, str]] = field(default_factory=list)
    """The files that stay as they are, each with the reason."""
    remarks: list[str] = field(default_factory=list)
    ran_commands: bool = False

    @property
    def needs_confirmation(self) -> bool:
        by_command = self.kind == "undo" and any(move.by_command for move in self.moves)
        return by_command or any(reason != FOREIGN for _, reason in self.left)

    @property
    def title(self) -> str:
        words = " ".join(self.text[:200].split())
        return f'"{words[:60]}…"' if len(words) > 60 else f'"{words}"'

    @property
    def notes(self) -> list[str]:
        unseen = "A command's changes to ignored files or outside the project are not undone."
        return [*self.remarks, unseen] if self.ran_commands else self.remarks

    def sections(self) -> list[tuple[str, list[tuple[str, str]]]]:
        """Headings, each with its files and what happens to them."""
        by_command = [move for move in self.moves if move.by_command and self.kind == "undo"]
        others = [move for move in self.moves if not (move.by_command and self.kind == "undo")]
        sections = [
            ("Changed while a command ran, not by an edit tool", [(move.label, verb(move)) for move in by_command]),
            ("Left as they are", self.left),
            ("Changed by an edit tool" if self.kind == "undo" else "Redone", [(m.label, verb(m)) for m in others]),
        ]
        return [section for section in sections if section[1]]

    def question(self) -> str:
        lines = [f"{self.kind.capitalize()} {self.title}?"]
        for heading, files in self.sections():
            lines += [f"{heading}:", *(f"  {path} ({what})" for path, what in files)]
        return "\n".join([*lines, *self.notes, f"Nothing has changed yet. To go ahead: /{self.kind} yes"])


@dataclass
class Result:
    plan: Plan
    """With only the moves that were made; the others are in `left`."""
    saved_in: Path | None
    """Where the files that it overwrote or deleted are."""

    def report(self) -> str:
        plan = self.plan
        files = f"{counted(len(plan.moves), 'file')}: {listed([move.label for move in plan.moves])}"
        lines = [f"{'Undid' if plan.kind == 'undo' else 'Redid'} {plan.title}"]
        lines[0] += f" and its changes to {files}." if plan.moves else ". No file was changed."
        if plan.left:
            lines.append(f"Left as they are: {_with_reasons(plan.left)}.")
        lines += plan.notes
        if self.saved_in and plan.kind == "undo":
            lines.append(f"/redo brings it back. What was overwritten is saved in {self.saved_in}")
        return "\n".join(lines)

    def reminder(self) -> str:
        """For the model."""
        plan = self.plan
        text = f"The user undid the turn that began {plan.title}, and it is gone from this conversation."
        if reverted := [move.label for move in (*plan.moves, *plan.in_place)]:
            text += f" Its changes to these files were reverted: {listed(reverted)}."
        if plan.left:
            text += f" Not reverted: {_with_reasons(plan.left)}."
        return " ".join([text, *plan.remarks, "Don't make those changes again unless the user asks for them."])


def verb(move: FileChange) -> str:
    return "delete" if move.new is None else "recreate" if move.old is None else "restore"


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def _with_reasons(left: list[tuple[str, str]]) -> str:
    return listed([f"{path} ({reason})" for path, reason in left])
