"""Decides whether a call runs, asks or is refused. For each thing that it would do, the first that applies:

1. A deny rule refuses, and plan mode refuses a change.
2. An ask rule asks, and so does a command line that may hide a match for a deny or ask rule.
3. Full mode allows.
4. A protected place asks unless an allow rule names it, and so does a command line that is not fully known.
5. An allow rule allows. Otherwise reads are allowed, edits are in accept-edits mode, and the rest asks.

The call gets the strictest of these answers.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from axtui.config.settings import PermissionMode, PermissionRules
from axtui.permissions.access import Access, Decision, ReadPath, RunCommand, UseTool, WritePath
from axtui.permissions.places import Places
from axtui.permissions.rules import WRITERS, Rule, path_rule

if TYPE_CHECKING:
    from axtui.permissions.shell import Command

MAX_REASONS = 3
MAX_SUGGESTIONS = 8

_ALLOW = Decision("allow")
_READ_ONLY = Decision("deny", "Plan mode is read-only.")


class Policy:
    def __init__(self, root: Path, mode: PermissionMode, rules: PermissionRules, scratch: Path) -> None:
        self.mode = mode
        self._root = root.resolve()
        self._places = Places(self._root, scratch)
        self._allow = [Rule(text) for text in rules.allow]
        self._ask = [Rule(text) for text in rules.ask]
        self._deny = [Rule(text) for text in rules.deny]

    def allow(self, rules: Iterable[str]) -> None:
        known = {rule.text for rule in self._allow}
        self._allow += [Rule(text) for text in dict.fromkeys(rules) if text not in known]

    def readable(self, tool_name: str, path: Path, within: Path | None = None) -> bool:
        """Whether the file may be read without asking. Being in `within`, an approved folder, is no reason to ask."""
        return self._path(tool_name, path, writes=False, within=within).action == "allow"

    def judge(self, tool_name: str, accesses: Sequence[Access]) -> Decision:
        whole = self._restricted(lambda rule: not rule.pattern and rule.names(tool_name), tool_name)
        parts = (decision for access in accesses for decision in self._access(tool_name, access))
        return _strictest([whole or _ALLOW, *parts])

    def _access(self, tool: str, access: Access) -> Iterator[Decision]:
        if isinstance(access, ReadPath | WritePath):
            yield self._path(tool, access.path, isinstance(access, WritePath))
        elif isinstance(access, RunCommand):
            yield from self._line(access.command)
        else:
            yield self._use(tool, access)

    def _restricted(self, matches: Callable[[Rule], bool], what: str) -> Decision | None:
        if rule := next(filter(matches, self._deny), None):
            return Decision("deny", f"The rule {rule.text} denies {what}.")
        if rule := next(filter(matches, self._ask), None):
            return Decision("ask", f"The rule {rule.text} asks about {what}.")
        return None

    def _use(self, tool: str, use: UseTool) -> Decision:
        def matches(rule: Rule) -> bool:
            return rule.names(tool) and rule.matches_subject(use.subject)

        if use.changes and self.mode == "plan":
            return _READ_ONLY
        if restricted := self._restricted(matches, use.subject or tool):
            return restricted
        if self.mode == "full" or not use.asks or any(map(matches, self._allow)):
            return _ALLOW
        always = () if "*" in use.subject else (f"{tool}({use.subject})" if use.subject.strip() else tool,)
        return Decision("ask", f"No rule allows {tool}.", always)

    def _path(self, tool: str, path: Path, writes: bool, named: bool = False, within: Path | None = None) -> Decision:
        """A path that is merely `named` by a command needs no rule of its own, unless it is protected."""
        family = WRITERS if writes else ("read",)

        def matches(rule: Rule, tools: Sequence[str] = family) -> bool:
            return (rule.tool in tools or (tool != "bash" and rule.names(tool))) and rule.matches_path(path, self._root)

        def restricts(rule: Rule) -> bool:
            # A change shows the old content, so what may not be read may not be changed either.
            if within and rule in self._ask and rule.matches_path(within, self._root):
                return False
            return matches(rule, (*family, "read")) if rule.pattern else not named and matches(rule)

        if writes and self.mode == "plan":
            return _READ_ONLY
        name = str(path.relative_to(self._root) if path.is_relative_to(self._root) else path)
        if restricted := self._restricted(restricts, name):
            return restricted
        if self.mode == "full" or (not writes and self._places.is_log(path)):
            return _ALLOW
        allowing = [rule for rule in self._allow if matches(rule)]
        if guard := self._places.guard(path, writes, allowing, within):
            return Decision("ask", f"{name} {guard}.", (path_rule(family[0], path, self._root),))
        if not writes or named or allowing or self.mode == "accept-edits":
            return _ALLOW
        top = path.parent == self._root or path == self._root
        always = path_rule("edit", path if top else path.parent, self._root, contents=not top)
        return Decision("ask", f"No rule allows changing {name}.", (always,))

    def _line(self, line: str) -> Iterator[Decision]:
        limits = [*self._deny, *self._ask]
        on_commands = any(rule.names("bash") for rule in limits)
        on_paths = any(rule.tool in (*WRITERS, "read") for rule in limits)
        full = self.mode == "full"
        if full and not on_commands and not on_paths:
            return
        from axtui.permissions.operands import operands
        from axtui.permissions.shell import parse

        script = parse(line, self._root)
        if self.mode == "plan" and (script.opaque or script.dynamic):
            yield _READ_ONLY
        elif script.opaque:
            yield Decision("ask", "What this command line runs cannot be told from its text.")
        elif script.dynamic and not full:
            yield Decision("ask", "A part of this command line is known only when it runs.")
        for command in script.commands:
            yield self._command(command)
        if full and not on_paths:
            return
        for operand in operands(script):
            if operand is None:
                yield Decision("ask", "The files that this command line uses cannot be told from its text.")
                continue
            decision = self._path("bash", operand.path, operand.effect != "reads", operand.named)
            if decision.action == "deny" and operand.effect == "unknown":
                read = self._path("bash", operand.path, writes=False, named=True)
                decision = read if read.action == "deny" else Decision("ask", f"It may write. {decision.reason}")
            yield decision

    def _command(self, command: "Command") -> Decision:
        from axtui.permissions import programs

        words = [word.text for word in command.words]
        written = [*(word.text for word in command.variables), *words]
        bare = [*map(os.path.basename, words[:1]), *words[1:]]
        known = len(list(takewhile(lambda word: word.kind == "plain", command.words)))
        what = " ".join(written)[:200]

        def matches(rule: Rule) -> bool:
            return rule.names("bash") and any(map(rule.matches_command, (written, words, bare)))

        def may_match(rule: Rule) -> bool:
            return rule.tool == "bash" and rule.may_match_command(bare, known)

        harmless = command.transparent or (not command.variables and programs.effect(command) in ("none", "reads"))
        if self.mode == "plan" and not harmless:
            return _READ_ONLY
        if restricted := self._restricted(matches, what):
            return restricted
        if rule := next(filter(may_match, [*self._deny, *self._ask]), None):
            return Decision("ask", f"{what} may fall under the rule {rule.text}.")
        if self.mode == "full" or command.transparent:
            return _ALLOW
        if programs.in_foreign_repository(command, self._root):
            return Decision("ask", "Git would obey a bare repository's configuration here.")
        if any(rule.names("bash") and rule.matches_command(written) for rule in self._allow):
            return _ALLOW
        return Decision("ask", f"No rule allows {what}.", (programs.suggest(command),))


def _strictest(decisions: list[Decision]) -> Decision:
    if denied := next((decision for decision in decisions if decision.action == "deny"), None):
        return denied
    if not (asks := [decision for decision in decisions if decision.action == "ask"]):
        return _ALLOW
    # What needs a second look comes first. "Always" is offered only if it would settle the whole call.
    reasons = sorted(dict.fromkeys(ask.reason for ask in asks), key=lambda reason: reason.startswith("No rule"))
    rules = tuple(dict.fromkeys(rule for ask in asks for rule in ask.always))
    settled = all(ask.always for ask in asks) and len(rules) <= MAX_SUGGESTIONS
    more = f" And {len(reasons) - MAX_REASONS} more." if len(reasons) > MAX_REASONS else ""
    return Decision("ask", " ".join(reasons[:MAX_REASONS]) + more, rules if settled else ())
