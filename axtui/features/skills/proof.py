"""Whether a cited result is evidence for a skill. Only what axtui itself recorded of a run counts."""

from contextlib import closing

import msgspec

from axtui.errors import Conflict, Invalid, NotFound
from axtui.features.skills.proposals import Citation
from axtui.features.verification.tool import NAME
from axtui.messages import Message, Part, ToolResult
from axtui.runtime.runtime import Runtime
from axtui.store.message_log import MessageLog
from axtui.verify.candidate import Candidates
from axtui.verify.evidence import Envelope
from axtui.verify.ledger import Ledger
from axtui.worktree import Worktree

NAMED_FILES = 3


class Proof(msgspec.Struct):
    evidence: Citation
    revision: str
    checks: list[str]


async def clean_revision(runtime: Runtime) -> str:
    """HEAD, if the files are exactly that commit. As for a verdict, what checks left behind does not count."""
    with closing(Worktree(runtime.directory, runtime.database.folder)) as worktree:
        if not await worktree.is_repository():
            raise Invalid(f"Evidence is tied to a git revision, and {runtime.directory} is not in a repository.")
        trees = Candidates(worktree, Ledger(runtime.database, runtime.directory, None))
        now = await trees.now()
        if (head := now.snapshot.head) is None:
            raise Invalid("Evidence is tied to a git revision, and this repository has no commit.")
        if await trees.is_clean(now):
            return head
        changes = await worktree.changes(await worktree.revision(head, now.snapshot), now.snapshot)
    paths = [change.path for change in changes if change.path not in now.leftovers]
    more = f" and {len(paths) - NAMED_FILES:,} more" * (len(paths) > NAMED_FILES)
    raise Conflict(
        f"The working tree is not clean: {', '.join(paths[:NAMED_FILES])}{more}. Commit the work and verify again. "
        "Keep a proposal file outside the repository, or in an ignored folder."
    )


def prove(runtime: Runtime, citation: Citation, revision: str) -> Proof:
    result = _result(runtime, citation)
    runs = msgspec.convert((result.data or {}).get("envelopes", []), list[Envelope])
    if result.status != "ok" or any(run.result != "pass" for run in runs):
        raise Invalid(f"That {NAME} run did not succeed: {result.summary or result.status}.")
    if not any(run.kind in ("tests", "types") for run in runs):
        raise Invalid(f"That {NAME} run executed neither tests nor a type check.")
    if not all(run.clean and run.undisturbed for run in runs):
        raise Invalid(f"That {NAME} run was on uncommitted changes. Commit them, and verify again.")
    if other := next((run.candidate.commit for run in runs if run.candidate.commit != revision), None):
        raise Conflict(f"That {NAME} run was on revision {other[:10]}, and HEAD is now {revision[:10]}. Verify again.")
    return Proof(citation, revision, [f"{run.verifier.name}: {run.summary}" for run in runs])


def _result(runtime: Runtime, citation: Citation) -> ToolResult:
    session_id = runtime.stored(citation.sessionID).id
    try:
        message = MessageLog(runtime.database, session_id).get(citation.messageID)
    except NotFound as error:
        raise NotFound(f"Session {session_id} has no message {citation.messageID}, or it was undone.") from error
    part = _part(message, citation.partID)
    if not (isinstance(part, ToolResult) and part.name == NAME):
        what = f"a {part.name} result" if isinstance(part, ToolResult) else "not a tool's result"
        raise Invalid(f"Part {part.id} is {what}. Only a {NAME} result is evidence: /evidence shows their IDs.")
    if message.forked:
        raise Invalid(f"That result is a fork's copy. Cite the original, or verify again in session {session_id}.")
    return part


def _part(message: Message, part_id: str) -> Part:
    in_batches = [child.result for part in message.parts if isinstance(part, ToolResult) for child in part.children]
    if part := next((part for part in [*message.parts, *in_batches] if part.id == part_id), None):
        return part
    raise NotFound(f"Message {message.id} has no part {part_id}.")
