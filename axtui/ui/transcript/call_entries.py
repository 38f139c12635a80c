"""How tool calls, and the user's own shell lines, appear in the conversation."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from axtui.messages import ToolResult
from axtui.ui.render.blocks import GAP, PIECE, Block, Gap, Headline, Plain, Words, each_line, plain
from axtui.ui.render.diff import diff_blocks
from axtui.ui.render.text import settle_output
from axtui.ui.transcript.call import LOOKUPS, TODO_MARKS, Call, duration, listed
from axtui.ui.transcript.entries import INDENT, Entry, KeyLabel, counted, first_line, more, sign, user_words

_RAIL: Words = (("border", "   │ "),)
_COMMANDS = frozenset({"bash", "bash_output", "bash_input", "bash_kill"})
"""The end of their output matters most."""
_FOR_THE_MODEL = LOOKUPS | {"webfetch", "skill"}
_LONGEST_RUN = 30
_OUTPUT_LINES = 5
_SHELL_LINES = 20
_DIFF_LINES = 30
_LONG_SUBJECT = 30


def _ties(call: Call) -> tuple[bool, bool]:
    """Whether the call ran at the same time as an earlier one of its step, and as a later one."""
    place = call.step.index(call)
    return any(map(call.overlaps, reversed(call.step[:place]))), any(map(call.overlaps, call.step[place + 1 :]))


class _Drawing:
    """The blocks of calls at one depth: a step's own, or the children of one of those."""

    def __init__(self, unfolded: bool, keys: KeyLabel, margin: Words = ()) -> None:
        self._unfolded, self._keys, self._margin = unfolded, keys, margin
        self._indent, self._rail = (*margin, *INDENT), (*margin, *_RAIL)

    def call(self, call: Call) -> Iterator[Block]:
        tie = {(False, False): "", (False, True): "┌ ", (True, True): "├ ", (True, False): "└ "}[_ties(call)]
        subject = call.subject.strip()
        title = first_line(subject)
        wanted_whole = self._unfolded or call.name == "question"
        spelled_out = wanted_whole and (title != subject or len(title) > _LONG_SUBJECT)
        if title != subject:
            title += " …"
        margin, name = (*self._margin, *sign(*call.mark()), ("accent", tie)), first_line(call.name) or "tool"
        yield Headline("" if spelled_out else title, margin, (("bold", name),), call.status())
        if spelled_out:
            yield from plain(subject, "text", self._indent, self._indent)
        if call.name == "task" and self._unfolded:
            yield from plain(str(call.values.get("prompt", "")), "text", self._indent, self._indent)
        for child in call.children:
            yield from _Drawing(self._unfolded, self._keys, (*self._margin, ("text", "  "))).call(child)
        # A batch's output only repeats its children's.
        if not call.children or (self._unfolded and call.name != "batch"):
            yield from self.body(call)
        if call.name == "task" and call.running and (key := self._keys("subagent_open")):
            yield Plain(f"{key} opens it, to watch or steer", "muted", self._indent, one_row=True)

    def body(self, call: Call, limit: int = _OUTPUT_LINES) -> Iterator[Block]:
        result, unfolded = call.result, self._unfolded
        if result is None:
            for line in call.tail.rstrip().rsplit("\n", limit)[-limit:] if call.tail.strip() else ():
                yield self._output_row(line)
        elif result.diff:
            yield from self._diff(result.diff)
        elif call.name == "todo" and result.status == "ok":
            yield from self._checklist(call) if unfolded else ()
        elif call.name == "question" or _gives_a_reason(call.name, result):
            # A reason is a sentence, to be read whole.
            short = len(result.output) < 500 and result.output.count("\n") < limit
            yield from self._output(result.output, None if unfolded or short else limit, False)
        elif unfolded or call.name not in _FOR_THE_MODEL:
            yield from self._output(result.output, None if unfolded else limit, call.name in _COMMANDS)

    def _output_row(self, line: str) -> Block:
        last_drawn = line.rstrip("\r").rpartition("\r")[2]
        return Plain(settle_output(last_drawn[:PIECE]), "muted", self._rail, one_row=True)

    def _output(self, text: str, limit: int | None, from_end: bool) -> Iterator[Block]:
        text = text.rstrip()
        if limit is None:
            for line in each_line(text):
                yield from plain(settle_output(line) or " ", "muted", self._rail, self._rail)
            return
        hidden = text.count("\n") + 1 - limit
        if hidden == 1:  # saying so would take the line's own row
            hidden, limit = 0, limit + 1
        if hidden > 0 and from_end:
            yield more(counted(hidden, "earlier line"), self._keys, self._rail)
        for line in text.rsplit("\n", limit)[-limit:] if text and from_end else islice(each_line(text), limit):
            yield self._output_row(line)
        if hidden > 0 and not from_end:
            yield more(counted(hidden, "more line"), self._keys, self._rail)

    def _diff(self, diff: str) -> Iterator[Block]:
        size = 0
        for number, block in enumerate(diff_blocks(diff, self._indent)):
            if not self._unfolded and (number >= _DIFF_LINES or size > PIECE):
                yield more("the rest of the diff", self._keys, self._indent)
                return
            size += len(block.text)
            yield block

    def _checklist(self, call: Call) -> Iterator[Block]:
        for text, status in listed(call.values, "todos", "content", "status"):
            glyph, role = TODO_MARKS[status or "pending"]
            yield from plain(text, "muted", (*self._indent, (role, f"{glyph} ")), (*self._indent, ("text", "  ")))


def _gives_a_reason(name: str, result: ToolResult) -> bool:
    return result.status not in ("ok", "error") or (result.status == "error" and name not in _COMMANDS)


def _summary(calls: list[Call]) -> Block:
    reads = sum(call.name == "read" for call in calls)
    searches = len(calls) - reads
    kinds = [counted(reads, "read")] * bool(reads) + [f"{searches} search{'es' * (searches > 1)}"] * bool(searches)
    subjects = (first_line(call.subject).rpartition("/")[2] if call.name == "read" else call.subject for call in calls)
    together = max(sum(map(call.overlaps, calls)) if len(call.step) > 1 else 1 for call in calls)
    status = ["shared", *[f"{together} at once"] * (together > 1), duration(_busy_time(c.result for c in calls))]
    title = first_line(", ".join(dict.fromkeys(subjects)))
    return Headline(title, sign("✓", "success"), (("bold", ", ".join(kinds)),), (("muted", " · ".join(status)),))


def _busy_time(results: Iterable[ToolResult | None]) -> int:
    """The time in which at least one of them ran."""
    total = reached = 0
    for started, ended in sorted((result.started or 0, result.ended or 0) for result in results if result):
        total += max(0, ended - max(started, reached))
        reached = max(reached, ended)
    return total


class Calls(Entry):
    """One call, or a run of reads and searches."""

    foldable = True

    def __init__(self, call: Call) -> None:
        self.calls = [call]

    def takes(self, call: Call) -> bool:
        return call.name in LOOKUPS and self.calls[-1].name in LOOKUPS and len(self.calls) < _LONGEST_RUN

    def texts(self) -> Iterator[str]:
        for call in (each for top in self.calls for each in (top, *top.descendants())):
            yield call.subject
            if call.name == "batch" and call.children:
                continue
            yield (call.result.diff or call.result.output) if call.result else call.tail

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterator[Block]:
        yield Gap("", "   │") if _ties(self.calls[0])[0] else GAP
        # A step's calls stay apart until the last has ended, so that they are seen to overlap.
        busy = {id(call.step) for call in self.calls if call.result is None}

        def collapses(call: Call) -> bool:
            return not unfolded and id(call.step) not in busy and bool(call.result and call.result.status == "ok")

        for collapsed, group in groupby(self.calls, collapses):
            calls = list(group)
            if collapsed and len(calls) > 1:
                yield _summary(calls)
            else:
                for call in calls:
                    yield from _Drawing(unfolded, keys).call(call)


class ShellLine(Calls):
    is_prompt = True

    def takes(self, call: Call) -> bool:
        return False

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterator[Block]:
        (call,) = self.calls
        yield GAP
        yield from user_words(call.subject, "!")
        yield from _Drawing(unfolded, keys).body(call, _SHELL_LINES)
        yield Headline("", sign(*call.mark()), call.status())
