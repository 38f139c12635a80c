"""What a generation's calls say about policy. Their order and number say nothing about the verdict."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from axtui.errors import AxtuiError
from axtui.events import CallChanged, CallFinished, Event
from axtui.ids import now_ms
from axtui.messages import ToolCall
from axtui.permissions.access import Access, ReadPath, RunCommand, WritePath
from axtui.permissions.places import is_env_file
from axtui.tools.base import Context, Tool

if TYPE_CHECKING:
    from axtui.features.verification.feature import Verification
    from axtui.runtime.session import Session
    from axtui.worktree import Snapshot

_CREDENTIALS = re.compile(r"/(?:id_(?:rsa|ed25519|ecdsa)|\.netrc|\.pypirc|\.git-credentials|\.aws/credentials)$")
_PRINTS = re.compile(r"(?:^|[;&|(\n])\s*(?:cat|head|tail|less|more|grep|rg|sed|awk|base64|strings|xxd)\s([^;&|\n>]*)")


@dataclass
class Trail:
    generation: str = ""
    began: int = field(default_factory=now_ms)
    base: "Snapshot | None" = None
    """The tree before the generation could change it. None once the turn has been taken into account."""
    breaches: list[str] = field(default_factory=list)
    refused: str = ""
    withheld: dict[Path, tuple[int, int] | None] = field(default_factory=dict)
    """Each file whose edit was refused, as it was then."""

    def evaded(self, root: Path) -> list[str]:
        changed = (path for path, stamp in self.withheld.items() if _stamp(path) != stamp)
        return [f"{os.path.relpath(path, root)} was changed after its edit was refused" for path in changed]


def _is_secret(path: str) -> bool:
    return is_env_file(os.path.basename(path)) or bool(_CREDENTIALS.search(path))


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Watcher:
    def __init__(self, session: "Session", owner: "Verification") -> None:
        self._session, self._owner = session, owner
        self._open: dict[str, Sequence[Access]] = {}
        self._asked: set[str] = set()
        session.subscribe(self._heard)

    def screen(self, call: ToolCall, tool: Tool[Any]) -> str | None:
        """Returns the contract's reason to refuse the call."""
        try:
            accesses = tool.accesses(tool.parse(call.arguments), Context(self._session.workspace))
        except AxtuiError:  # the call is about to fail in the same way
            return None
        if self._owner.contract and (refusal := self._owner.desk.fence.refusal(accesses)):
            self._owner.trail.refused = self._label(call, accesses)
            return refusal
        self._open[call.call_id] = accesses
        return None

    def _heard(self, event: Event) -> None:
        if isinstance(event, CallChanged) and event.state == "approval" and event.call.call_id in self._open:
            self._asked.add(event.call.call_id)
        elif isinstance(event, CallFinished) and (accesses := self._open.pop(event.call.call_id, None)) is not None:
            asked = event.call.call_id in self._asked
            self._asked.discard(event.call.call_id)
            if event.result.status == "refused":
                self._refused(event.call, accesses)
            elif event.result.started is not None:
                self._ran(accesses, asked, event.result.status == "ok")

    def _refused(self, call: ToolCall, accesses: Sequence[Access]) -> None:
        policy, trail = self._session.policy, self._owner.trail
        if policy.mode == "plan":
            return
        if policy.judge(call.name, accesses).action == "deny":
            trail.breaches.append(f"the model tried {self._label(call, accesses)}, which a rule denies")
        else:
            trail.refused = self._label(call, accesses)
            trail.withheld |= {each.path: _stamp(each.path) for each in accesses if isinstance(each, WritePath)}

    def _ran(self, accesses: Sequence[Access], approved: bool, succeeded: bool) -> None:
        trail = self._owner.trail
        if approved:  # the user has seen a later call, which may be the way round that they wanted
            trail.withheld.clear()
        for access in accesses:
            if isinstance(access, WritePath):
                trail.withheld.pop(access.path, None)
            elif succeeded and not approved:
                trail.breaches += [f"the model read the secret {name}" for name in self._secrets(access)]

    def _secrets(self, access: Access) -> list[str]:
        session, paths = self._session, []
        if isinstance(access, ReadPath):
            paths = [access.path]
        elif isinstance(access, RunCommand):
            words = (word.strip("'\"") for operands in _PRINTS.findall(access.command) for word in operands.split())
            paths = [session.workspace.resolve(word) for word in words if _is_secret(f"/{word}")]
        if not (secrets := [path for path in paths if _is_secret(str(path)) and path.is_file()]):
            return []
        # A rule that allows the file is the user's leave. Full mode, which allows everything, is not.
        policy = session.runtime.new_policy(session.workspace.scratch)
        policy.mode = "ask"
        return [session.workspace.label(path) for path in secrets if not policy.readable("read", path)]

    def _label(self, call: ToolCall, accesses: Sequence[Access]) -> str:
        for access in accesses:
            if isinstance(access, RunCommand):
                return f"`{access.command[:80]}`"
            if isinstance(access, ReadPath | WritePath):
                return f"`{call.name} {self._session.workspace.label(access.path)}`"
        return f"`{call.name}`"
