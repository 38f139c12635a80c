"""Turns stored messages and live events into one list of entries. It only records, and lays nothing out."""

from collections.abc import Callable, Iterator

import msgspec

from axtui import events
from axtui.ids import now_ms
from axtui.messages import Image, Level, Message, Reasoning, Stop, Text, ToolCall, ToolResult
from axtui.ui.transcript.call import Call
from axtui.ui.transcript.call_entries import Calls, ShellLine
from axtui.ui.transcript.entries import Answer, Aside, Correction, Entry, Prompt, Remark, Thought

Page = Callable[[str | None], list[Message]]

_EARLY_ENDS: dict[Stop | None, tuple[str, Level]] = {
    "cut": ("cut short by a correction", "info"),
    "interrupted": ("interrupted", "warning"),
    "length": ("stopped at the length limit", "warning"),
    "refusal": ("the model declined to go on", "warning"),
    "error": ("broken off by an error", "warning"),
}
_REJECTIONS = {
    "interrupted": "the turn was interrupted",
    "error": "the turn failed",
    "finished": "the turn had ended",
    "generation_not_active": "the turn had ended",
}


class Conversation:
    """Entries are numbered from `first` to `last`, and keep their numbers when older ones are loaded."""

    def __init__(self, page: Page | None = None) -> None:
        self.first = 0
        self._entries: list[Entry] = []
        self._page = page
        self._oldest_id: str | None = None
        self._pinned: dict[str, Correction] = {}
        self._waiting_for: str | None = None
        self._streamed: dict[str, Answer | Call] = {}  # by part id, until their message is stored
        self._blank_starts: dict[str, str] = {}
        self._step: list[Call] = []
        self._open_calls: dict[str, Call] = {}  # by call id, until their result is stored
        self._holders: dict[Call, Calls] = {}
        if page:
            self._read_page(into=self)

    @property
    def last(self) -> int:
        return self.first + len(self._entries) + len(self._pinned) - 1

    def __getitem__(self, number: int) -> Entry:
        index = number - self.first
        if index < len(self._entries):
            return self._entries[index]
        return list(self._pinned.values())[index - len(self._entries)]

    def reaches(self, number: int) -> bool:
        """Whether there is such an entry, once older pages are loaded as far as needed."""
        while number < self.first and self._page:
            older = self._read_page(Conversation())._entries
            self._entries[:0] = older
            self.first -= len(older)
        return self.first <= number <= self.last

    def newest_first(self) -> Iterator[Entry]:
        number = self.last
        while self.reaches(number):
            yield self[number]
            number -= 1

    def last_answer(self) -> str | None:
        number = self.last
        while self.reaches(number) and type(self[number]) is not Answer:
            number -= 1
        if number < self.first:
            return None
        # A message is never split between pages, so the rest of it is loaded.
        answers = [entry for entry in self._entries[: number - self.first + 1] if type(entry) is Answer]
        return "\n\n".join(answer.text for answer in answers if answer.message_id == answers[-1].message_id)

    def _read_page(self, into: "Conversation") -> "Conversation":
        messages = self._page(self._oldest_id) if self._page else []
        if messages:
            self._oldest_id = messages[0].id
        else:
            self._page = None
        for message in messages:
            into._add(message)
        return into

    def set_waiting(self, text: str | None) -> bool:
        """Returns whether that changes what is shown."""
        changed, self._waiting_for = text != self._waiting_for, text
        self._show_waiting()
        return changed and bool(self._pinned)

    def tick(self) -> bool:
        """Brings the clocks of running calls up to date. Returns whether there are any."""
        running = [call for call in self._open_calls.values() if call.running]
        for call in running:
            if call.wind_clock():
                self._holders[call].touch()
        return bool(running)

    def apply(self, event: events.Event) -> bool:
        """Returns whether the event may change what is shown."""
        match event:
            case events.Streamed():
                self._stream(event)
            case events.MessageAdded():
                self._add(event.message)
            case events.CallChanged():
                call = self._child_for(event.call, event.parent) if event.parent else self._call_for(event.call)
                call.state = event.state
                call.started = (event.started or now_ms()) if event.state in ("shared", "exclusive") else None
                self._touch_step(call)
            case events.CallOutput() if event.call_id in self._open_calls:
                call = self._open_calls[event.call_id]
                call.tail = event.tail
                self._holders[call].touch()
            case events.CallFinished():
                call = self._child_for(event.call, event.parent) if event.parent else self._call_for(event.call)
                self._finish(call, event.result)
            case events.ReceiptChanged():
                self._receive(event.receipt, event.text)
            case events.Notice():
                self._entries.append(Remark(event.text, event.level))
            case events.StepStarted() | events.TurnEnded():
                return self._drop_streamed()
            case _:
                return False
        return True

    def _stream(self, event: events.Streamed) -> None:
        part = self._streamed.get(event.part_id)
        if part is None:
            if event.kind != "tool_call" and not event.text.strip():
                # Models often send a blank line before a call. It has no entry unless words follow.
                self._blank_starts[event.part_id] = self._blank_starts.get(event.part_id, "") + event.text
                return
            for earlier in self._streamed.values():
                if isinstance(earlier, Answer):
                    earlier.finish(earlier.text)
            part = self._streamed[event.part_id] = self._begin(event.kind, event.message_id, event.name)
            part.extend(self._blank_starts.pop(event.part_id, ""))
        part.extend(event.text)
        if isinstance(part, Call):
            part.name = event.name or part.name
            self._holders[part].touch()

    def _begin(self, kind: str, message_id: str, name: str) -> Answer | Call:
        if kind != "tool_call":
            self._entries.append(answer := (Thought if kind == "reasoning" else Answer)(message_id))
            return answer
        call = Call(name, self._step)
        holder = self._entries[-1] if self._entries else None
        if isinstance(holder, Calls) and holder.takes(call):
            holder.calls.append(call)
            holder.touch()
        else:
            self._entries.append(holder := Calls(call))
        self._holders[call] = holder
        return call

    def _drop_streamed(self, keep: int = 0) -> bool:
        """Takes back what was streamed but not stored."""
        self._blank_starts.clear()
        dropped = list(self._streamed)[keep:]
        for part in map(self._streamed.pop, dropped):
            entry: Entry
            if isinstance(part, Call):
                entry = holder = self._holders.pop(part)
                part.step.remove(part)
                holder.calls.remove(part)
                holder.touch()
                if holder.calls:
                    continue
            else:
                entry = part
            del self._entries[next(i for i in reversed(range(len(self._entries))) if self._entries[i] is entry)]
        return bool(dropped)

    def _add(self, message: Message) -> None:
        if message.role == "assistant":
            self._add_reply(message)
        elif message.role == "note":
            self._drop_calls_summed_up_by(message)
            self._entries.append(Remark(message.text, message.level))
        elif message.origin == "synthetic":
            self._entries.append(Aside("\n".join(part.text for part in message.parts if isinstance(part, Text))))
        elif results := [part for part in message.parts if isinstance(part, ToolResult)]:
            for result in results:
                self._add_result(message, result)
        else:
            attached = [part for part in message.parts if isinstance(part, Image | Text)]
            names = [part.name or "image" for part in attached if part.name or isinstance(part, Image)]
            self._entries.append(Prompt(message.text, names, message.origin == "correction"))

    def _drop_calls_summed_up_by(self, note: Message) -> None:
        """A verdict's line takes the place of the run that it rests on."""
        for part in note.parts:
            if isinstance(part, ToolResult) and (call := self._open_calls.pop(part.call_id, None)):
                holder = self._holders.pop(call)
                self._entries[:] = [entry for entry in self._entries if entry is not holder]

    def _add_reply(self, message: Message) -> None:
        parts = [
            part
            for part in message.parts
            if isinstance(part, ToolCall) or (isinstance(part, Text | Reasoning) and part.text.strip())
        ]
        # What was streamed stays in place as far as the message agrees with it.
        agreed = 0
        for part_id, part in zip(self._streamed, parts, strict=False):
            if part_id != part.id:
                break
            agreed += 1
        self._drop_streamed(keep=agreed)
        for part in parts:
            kind = "tool_call" if isinstance(part, ToolCall) else "text" if isinstance(part, Text) else "reasoning"
            shown = self._streamed.pop(part.id, None) or self._begin(kind, message.id, getattr(part, "name", ""))
            if isinstance(shown, Call) and isinstance(part, ToolCall):
                shown.announce(part.name, part.arguments)
                self._open_calls[part.call_id] = shown
                self._holders[shown].touch()
            elif isinstance(shown, Answer) and not isinstance(part, ToolCall):
                shown.finish(part.text)
        self._step = []
        if message.stop in _EARLY_ENDS:
            self._entries.append(Remark(*_EARLY_ENDS[message.stop], attached=bool(parts)))

    def _add_result(self, message: Message, result: ToolResult) -> None:
        command = {"command": message.text.removeprefix("!").strip()}
        arguments = msgspec.json.encode(command).decode() if message.origin == "shell" else "{}"
        call = self._call_for(ToolCall(result.name, arguments, result.call_id, id=""), message.origin == "shell")
        self._finish(call, result)
        del self._open_calls[result.call_id], self._holders[call]

    def _call_for(self, part: ToolCall, may_be_typed: bool = True) -> Call:
        """A `bash` call that no message announced is a line that the user typed."""
        if part.call_id not in self._open_calls:
            call = self._open_calls[part.call_id] = Call(part.name, [])
            call.announce(part.name, part.arguments)
            self._holders[call] = (ShellLine if may_be_typed and part.name == "bash" else Calls)(call)
            self._entries.append(self._holders[call])
        return self._open_calls[part.call_id]

    def _child_for(self, part: ToolCall, parent_id: str) -> Call:
        if part.call_id not in self._open_calls and (parent := self._open_calls.get(parent_id)):
            call = self._open_calls[part.call_id] = Call(part.name, parent.children)
            call.announce(part.name, part.arguments)
            self._holders[call] = self._holders[parent]
        return self._call_for(part, may_be_typed=False)

    def _finish(self, call: Call, result: ToolResult) -> None:
        for child in result.children:
            if followed := self._open_calls.pop(child.call.call_id, None):
                del self._holders[followed]
        call.end(result)
        self._touch_step(call)

    def _touch_step(self, call: Call) -> None:
        """A call's state decides whether its neighbours are shown to overlap with it."""
        for each in call.step:
            if each in self._holders:
                self._holders[each].touch()

    def _receive(self, receipt: events.Receipt, text: str) -> None:
        if receipt.status == "accepted":
            self._pinned.setdefault(receipt.client_id, Correction(text))
        else:
            self._pinned.pop(receipt.client_id, None)
        if receipt.status == "rejected":
            reason = receipt.reason or "no reason was given"
            self._entries.append(Correction(text, _REJECTIONS.get(reason, reason)))
        self._show_waiting()

    def _show_waiting(self) -> None:
        """They all wait for the same thing, so only the last says what."""
        for number, correction in enumerate(self._pinned.values(), 1):
            correction.waiting_for = self._waiting_for if number == len(self._pinned) else None
            correction.touch()
