"""The files that `propose` and `validate` read."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

from axtui.config.datafile import Strict, check, read_json
from axtui.errors import Invalid
from axtui.features.skills.entry import MAX_DESCRIPTION, MAX_NAME

LIMITS = {"name": MAX_NAME, "description": MAX_DESCRIPTION, "applicability": 4_000, "procedure": 32_000}
"""The texts of a proposal, and the most characters that each may have."""


@dataclass
class Citation(Strict):
    """Where a `verify_project` result is stored."""

    sessionID: str
    messageID: str
    partID: str

    def __post_init__(self) -> None:
        self.sessionID, self.messageID, self.partID = map(str.strip, (self.sessionID, self.messageID, self.partID))


@dataclass
class Proposal(Strict):
    name: str
    description: str
    applicability: str
    procedure: str
    evidence: Citation

    def __post_init__(self) -> None:
        for key in LIMITS:
            setattr(self, key, checked_text(key, getattr(self, key)))


class BadText(Invalid, ValueError):
    """Also a ValueError, so that reading a file puts the file's name before it."""


def checked_text(key: str, text: str) -> str:
    text = " ".join(text.split()) if key == "description" else text.replace("\r\n", "\n").strip()
    if not text or "\0" in text:
        raise BadText(f"The {key} holds a NUL character." if text else f"The {key} is empty.")
    if len(text) > LIMITS[key]:
        raise BadText(f"The {key} has {len(text):,} characters, and may have {LIMITS[key]:,}.")
    if key == "name" and not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text):
        raise BadText("The name takes lower-case letters, digits and single hyphens, as in add-migration.")
    return text


def read_proposal(path: Path) -> Proposal:
    return check(_fields(path), Proposal, path)


def read_validation(path: Path, proposal: Proposal) -> Citation:
    """The three IDs alone, or under `evidence`. Any text beside that must be the candidate's own."""
    fields = _fields(path)
    if "evidence" not in fields:
        return check(fields, Citation, path)
    given = check(asdict(proposal) | fields, Proposal, path)
    if changed := [key for key in LIMITS if getattr(given, key) != getattr(proposal, key)]:
        raise Invalid(f"{path} has another {' and '.join(changed)} than {proposal.name}. Validation changes no text.")
    return given.evidence


def _fields(path: Path) -> dict[str, object]:
    """A procedure may be a list of steps."""
    fields = read_json(path)
    if isinstance(steps := fields.get("procedure"), list) and all(isinstance(step, str) for step in steps):
        fields["procedure"] = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    return fields
