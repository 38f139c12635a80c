"""Skill candidates: proposed, validated by another session, promoted, retired.

- A candidate is a record in the store. Nothing else knows of it until it is promoted, and no step calls a model.
- Each step up checks all the evidence so far against the present clean revision.
- A step that is refused changes nothing.
"""

from typing import Literal

import msgspec

from axtui.config.datafile import did_you_mean
from axtui.errors import Conflict, Invalid, NotFound
from axtui.features.skills import publishing
from axtui.features.skills.catalogue import Catalogue
from axtui.features.skills.places import places
from axtui.features.skills.proof import Proof, clean_revision, prove
from axtui.features.skills.proposals import Citation, Proposal
from axtui.runtime.runtime import Runtime
from axtui.store.records import Records
from axtui.tools.textfile import digest

Status = Literal["proposed", "validated", "promoted", "retired"]


class Candidate(msgspec.Struct, rename="camel"):
    status: Status
    proposal: Proposal
    source: Proof
    validation: Proof | None = None
    file_digest: str = ""
    """The SHA-256 of the file that promotion wrote."""

    @property
    def name(self) -> str:
        return self.proposal.name

    def account(self) -> str:
        """All that someone should read before promoting it."""
        proposal = self.proposal
        where = f" as {publishing.skill_path(self.name)}" * (self.status == "promoted")
        sections = [
            f"{self.name} · {self.status}{where}\n{proposal.description}",
            f"When it applies\n{proposal.applicability}",
            f"Procedure\n{proposal.procedure}",
            _proof_lines("Evidence", self.source),
            _proof_lines("Validation", self.validation) if self.validation else "Validation: none yet",
            "The evidence shows that those checks passed, not that the procedure is right.",
        ]
        return "\n\n".join(sections)


def _proof_lines(label: str, proof: Proof) -> str:
    cited = proof.evidence
    ids = f"{cited.sessionID} {cited.messageID} {cited.partID}"
    return f"{label}: {'; '.join(proof.checks)}, at revision {proof.revision[:10]}\n{ids}"


class SkillCandidates:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._records = Records(runtime.database, runtime.directory, "skill.candidate", Candidate)

    def all(self) -> list[Candidate]:
        return sorted(self._records.all(), key=lambda candidate: candidate.name)

    def get(self, name: str) -> Candidate:
        if candidate := self._records.get(name):
            return candidate
        hint = did_you_mean(name, [candidate.name for candidate in self.all()])
        raise NotFound(f'There is no skill candidate "{name}"{hint} in {self._runtime.directory}.')

    def require_unused(self, name: str) -> None:
        if (earlier := self._records.get(name)) and earlier.status != "retired":
            raise Conflict(f"The candidate {name} is already {earlier.status}. Retire it, or choose another name.")

    async def propose(self, proposal: Proposal) -> Candidate:
        revision = await clean_revision(self._runtime)
        with self._runtime.database.transaction():
            self.require_unused(proposal.name)
            return self._save(Candidate("proposed", proposal, prove(self._runtime, proposal.evidence, revision)))

    async def validate(self, name: str, citation: Citation) -> Candidate:
        self._unpromoted(name)
        revision = await clean_revision(self._runtime)
        with self._runtime.database.transaction():
            candidate = self._unpromoted(name)
            if citation.sessionID == candidate.source.evidence.sessionID:
                raise Invalid(f"Validation needs another session's verification: {name} was proposed from this one.")
            self._recheck(candidate, "evidence", candidate.source, revision)
            candidate.status, candidate.validation = "validated", prove(self._runtime, citation, revision)
            return self._save(candidate)

    async def promote(self, name: str) -> Candidate:
        self._validated(name)
        runtime = self._runtime
        revision = await clean_revision(runtime)
        with runtime.database.transaction():
            candidate, validation = self._validated(name)
            self._recheck(candidate, "evidence", candidate.source, revision)
            self._recheck(candidate, "validation", validation, revision)
            if existing := Catalogue().scan(places(runtime.directory, runtime.trusted)).skills.get(name):
                raise Conflict(f"There is already a skill {name}, in {existing.path}. It is left as it is.")
            content = publishing.render(candidate.proposal, revision)
            candidate.status, candidate.file_digest = "promoted", digest(content).hex()
            self._save(candidate)
            publishing.create(runtime.directory, name, content)
        return candidate

    def retire(self, name: str) -> Candidate:
        with self._runtime.database.transaction():
            candidate = self.get(name)
            if candidate.status == "promoted":
                publishing.remove(self._runtime.directory, name, candidate.file_digest)
            candidate.status = "retired"
            return self._save(candidate)

    def _unpromoted(self, name: str) -> Candidate:
        if (candidate := self.get(name)).status in ("promoted", "retired"):
            again = " Propose it again to start over." * (candidate.status == "retired")
            raise Conflict(f"The candidate {name} is already {candidate.status}.{again}")
        return candidate

    def _validated(self, name: str) -> tuple[Candidate, Proof]:
        if (candidate := self._unpromoted(name)).validation is None:
            raise Conflict(f"The candidate {name} is not validated. Verify in another session, and cite that result.")
        return candidate, candidate.validation

    def _recheck(self, candidate: Candidate, what: str, proof: Proof, revision: str) -> None:
        if proof.revision != revision:
            raise Conflict(
                f"The evidence for {candidate.name} is from revision {proof.revision[:10]}, and HEAD is now "
                f"{revision[:10]}. Go back to that revision, or retire the candidate and propose it with new evidence."
            )
        try:
            prove(self._runtime, proof.evidence, revision)
        except (Invalid, NotFound) as error:
            raise Conflict(f"The {what} of {candidate.name} no longer holds. {error}") from error

    def _save(self, candidate: Candidate) -> Candidate:
        self._records.put(candidate.name, candidate)
        return candidate
