"""Random interleavings of everything a user and a provider can do. AXTUI_LONG_TESTS=1 runs many more."""

import asyncio
import functools
import itertools
import os
import re
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from axtui.errors import AxtuiError
from axtui.events import CallChanged, CallFinished
from axtui.features.assembly import open_runtime
from axtui.messages import ToolResult
from axtui.store.message_log import MessageLog
from tests.support.long_mode import LONG
from tests.support.model_server import Call, Drop, Fail, Hold, ModelServer, Say, Think
from tests.support.sessions import Driver, Latches

PATIENCE = 20
PICK = st.integers(0, 5)
ANSWERS = ["calls", "calls", "asking", "prose", "thinking", "half a call", "finished"]
FAULTS = ["refused", "dropped", "overloaded", "overflow"]


def only_if(condition):
    """Hypothesis's own preconditions must come out alike in every replay, and these depend on real threads."""

    def guarded(action):
        return functools.wraps(action)(lambda self, **given: action(self, **given) if condition(self) else None)

    return guarded


class Session(RuleBasedStateMachine):
    @initialize(
        protocol=st.sampled_from(["chat", "responses", "anthropic"]),
        cut_stream=st.booleans(),
        answers=st.lists(st.sampled_from(ANSWERS * 2 + FAULTS), min_size=3, max_size=12),
        paces=st.lists(st.sampled_from([None, None, None, 0, 1, 3, 8]), min_size=3, max_size=12),
    )
    def begin(self, protocol, cut_stream, answers, paces):
        self.folder = tempfile.TemporaryDirectory()
        (Path(self.folder.name) / "project").mkdir()
        self.loop, self.server = asyncio.new_event_loop(), ModelServer()
        self.answers, self.numbers, self.lock = itertools.cycle(answers), itertools.count(), threading.Lock()
        self.server.script(*[self.answer] * 2000)
        self.flags = {
            "base_url": self.server.url,
            "model": "m",
            "protocol": protocol,
            "steering": {"cut_stream": cut_stream},
            "models": {"*": {"retries": 1, "retry_delay": 0}},
            "verify": {"auto": False},
        }
        self.holds, self.labels, self.draining = [], [], False
        self.typed, self.cancelled, self.aimed_at, self.generations = [], set(), {}, []
        self.order, self.may_jump, self.paces = [], None, itertools.cycle(paces)
        self.finished_calls, self.running = set(), {}
        self.do(self.open(None))

    async def open(self, session_id):
        root = Path(self.folder.name)
        self.runtime = open_runtime(root / "project", self.flags, data_folder=root / "data")
        self.runtime.features.append(Latches)
        self.session = self.runtime.session(session_id) if session_id else self.runtime.new_session()
        self.run, self.faults, self.running = Driver(self.session, self.server), [], {}
        self.session.subscribe(self.watch_gate)

    def watch_gate(self, event):
        goes_on = isinstance(event, CallChanged) and event.state != "waiting"
        if goes_on and (event.call.call_id in self.finished_calls or self.session.turns.current.interrupted):
            self.faults.append("an aborted call ran")
            self.loop.call_soon(self.unblock_calls)  # or the interrupt would never return
        elif goes_on and event.state in ("shared", "exclusive"):
            calls = next(message.calls for message in reversed(self.run.messages) if event.call in message.calls)
            earlier_writes = {call.call_id for call in calls[: calls.index(event.call)] if call.name == "change"}
            if earlier_writes - self.finished_calls:
                self.faults.append("a call overtook a write")
            self.running[event.call.call_id] = event.state
            if len(self.running) > 1 and "exclusive" in self.running.values():
                self.faults.append("an exclusive call overlapped another")
        elif isinstance(event, CallFinished):
            self.finished_calls.add(event.call.call_id)
            self.running.pop(event.call.call_id, None)

    def unblock_calls(self):
        self.session.feature(Latches).let_go(*self.labels)
        for approval in list(self.session.approvals.pending):
            self.session.approvals.answer(approval.id, "refuse")

    def answer(self, request):
        with self.lock:
            if self.draining:
                return Say("done")
            hold, kind = Hold(), next(self.answers)
            labels = [f"{'ask' if kind == 'asking' else ''}{next(self.numbers)}" for _ in range(4)]
            self.holds.append(hold)
            self.labels += labels
        if not request.tools and kind not in FAULTS:
            return Say("a summary", hold)
        calls = [
            Call(tool, label=label) for tool, label in zip(("look", "look", "change", "look"), labels, strict=True)
        ]
        return {
            "prose": Say("some words", hold, " and more"),
            "thinking": Say(Think("a thought", hold=hold), "words"),
            "half a call": Say(calls[0], Call("change", label=labels[1], hold=hold)),
            "refused": Fail(400, "no"),
            "overloaded": Fail(429, "slow down"),
            "overflow": Fail(400, {"error": {"code": "context_length_exceeded", "message": "prompt is too long"}}),
            "dropped": Say("some words", hold, Drop()),
            "finished": Say("done"),
        }.get(kind) or Say(Think("a thought"), *calls)

    def do(self, work):
        async def refusals_are_fine():
            with suppress(AxtuiError):
                return await work if asyncio.iscoroutine(work) else work()

        work_done = self.loop.create_task(refusals_are_fine())
        if not self.loop.run_until_complete(asyncio.wait([work_done], timeout=PATIENCE))[0]:
            raise AssertionError(f"the session hangs: {self.faults}")
        result = work_done.result()
        self.loop.run_until_complete(self.go_on(next(self.paces)))
        return result

    def look_and_do(self, look, work):
        """Both in one turn of the loop, since callbacks that are already due may change what `look` sees."""
        seen = []

        async def both():
            seen.append(look())
            return await work if asyncio.iscoroutine(work) else work()

        result = self.do(both())
        return seen[0], result

    def aim(self, work):
        return self.look_and_do(lambda: self.session.steering.generation, work)

    async def go_on(self, turns):
        """A few turns of the loop, to land in the middle of something, or until the session waits for the test."""
        for _ in range(turns or 0):
            await asyncio.sleep(0)
        for _ in range(200 if turns is None else 0):
            await asyncio.to_thread(os.sched_yield)
            held = any(hold.reached.is_set() and not hold.dropped.is_set() for hold in self.holds[-1:])
            if held or not self.session.busy or self.running or self.session.approvals.pending:
                break

    def new_text(self):
        return f"<{next(self.numbers)}>"

    def row(self, pick):
        rows = self.session.queue.rows.line()
        return rows[pick % len(rows)]

    def has_rows(self):
        return self.session.queue.rows.length() > 0

    @rule()
    def send(self):
        self.typed.append(text := self.new_text())
        waiting, row = self.look_and_do(self.session.queue.rows.length, self.session.submit(text))
        if row:
            assert row.position == waiting, "the order changed"
        self.generations.append(self.session.steering.generation)

    @rule()
    @only_if(lambda self: self.session.busy)
    def steer(self):
        generation, taken = self.aim(self.session.steer_draft(text := self.new_text()))
        if taken:
            self.typed.append(text)
            self.aimed_at[text] = generation

    @rule(pick=PICK)
    @only_if(lambda self: any(self.generations))
    def steer_a_generation_that_may_have_ended(self, pick):
        text, known = self.new_text(), list(filter(None, self.generations))
        generation = known[-1 - pick % len(known)]
        receipt = self.do(self.session.steering.steer(generation, text, text))
        if receipt and receipt.status != "rejected":
            self.typed.append(text)
            self.aimed_at[text] = generation

    @rule()
    @only_if(has_rows)
    def promote(self):
        generation, promoted = self.aim(self.session.steering.promote())
        self.aimed_at |= {row.payload.text: generation for row in promoted.rows}

    @rule(pick=PICK)
    @only_if(has_rows)
    def steer_now(self, pick):
        row = self.row(pick)
        generation, result = self.aim(self.session.steering.steer_row(row.id))
        if result and result.receipt:
            self.aimed_at[row.payload.text] = generation
            self.may_jump = row.payload.text

    @rule(pick=PICK)
    @only_if(has_rows)
    def edit(self, pick):
        row, text = self.row(pick), self.new_text()
        if row.kind == "followup" and self.do(self.session.edit_row(row.id, text)):
            for texts in self.typed, self.order:
                texts[texts.index(row.payload.text)] = text

    @rule(pick=PICK, position=PICK)
    @only_if(has_rows)
    def reorder(self, pick, position):
        row = self.row(pick)
        self.may_jump, queue = row.payload.text, self.session.queue
        length, moved = self.look_and_do(queue.rows.length, lambda: queue.reorder(row.id, position))
        assert (moved or queue.rows.get(row.id)).position == (min(position, length - 1) if moved else None)

    @rule(pick=PICK, verb=st.sampled_from(["pause", "resume", "cancel", "retry"]))
    @only_if(has_rows)
    def manage(self, pick, verb):
        row = self.row(pick)
        if (
            self.do(lambda: getattr(self.session.queue, verb)(row.id))
            and verb == "cancel"
            and row.kind == "followup"
            and not row.payload.message_id
        ):
            self.cancelled.add(row.payload.text)

    @rule()
    @only_if(has_rows)
    def resume_queue(self):
        self.do(self.session.queue.resume_all)

    @rule()
    @only_if(lambda self: self.session.steering.pending)
    def hurry(self):
        self.do(self.session.hurry)

    @rule()
    @only_if(lambda self: self.session.busy)
    def interrupt(self):
        self.do(self.session.interrupt())

    @rule(choice=st.sampled_from(["once", "refuse"]))
    @only_if(lambda self: self.session.approvals.pending)
    def answer_approval(self, choice):
        self.do(lambda: self.session.approvals.answer(self.session.approvals.pending[0].id, choice))

    @rule()
    @only_if(lambda self: self.session.history.context())
    def compact(self):
        self.do(self.session.submit("/compact"))

    @rule(streams=st.booleans(), calls=st.integers(0, 4))
    def let_go(self, streams, calls):
        with self.lock:
            while streams and self.holds:
                self.holds.pop().release()
            self.session.feature(Latches).let_go(*self.labels[-4:][:calls])
        self.do(lambda: None)

    @rule(crash=st.booleans())
    def restart(self, crash):
        """For a crash, the store is put back as it was before the session could tidy up."""
        session_id, database = self.session.id, self.runtime.database
        if self.runtime.sessions.is_empty(session_id):
            return
        database.query("VACUUM INTO ?", str(frozen := database.folder / "frozen.db"))
        self.do(self.runtime.aclose())
        if crash:
            frozen.replace(database.path)
        frozen.unlink(missing_ok=True)
        self.do(self.open(session_id))
        assert not self.session.busy

    def texts_in_order(self):
        """As the model has heard them, and then as it will."""
        waiting = [row.payload.text for row in self.session.queue.rows.line() if not row.payload.message_id]
        pending = [body.decode().strip('"') for (body,) in self.runtime.database.query("SELECT body FROM corrections")]
        return [text for text in (*self.run.said, *pending, *waiting) if re.fullmatch(r"<\d+>", text)]

    @invariant()
    def every_text_is_in_exactly_one_place(self):
        assert sorted([*self.texts_in_order(), *self.cancelled]) == sorted(self.typed), "a text is lost or doubled"

    @invariant()
    def nothing_overtakes_unless_the_user_moved_it(self):
        before, self.order = self.order, self.texts_in_order()
        steady, self.may_jump = (set(before) & set(self.order)) - {self.may_jump}, None
        then, now = (list(dict.fromkeys(filter(steady.__contains__, texts))) for texts in (before, self.order))
        assert then == now, "the order changed"

    @invariant()
    def no_correction_enters_another_generation(self):
        for message in self.run.messages:
            if message.origin == "correction":
                assert message.generation == self.aimed_at[message.text], "a correction entered another generation"

    @invariant()
    def the_gate_and_the_protocol_hold(self):
        assert not self.faults, self.faults[0]
        assert not self.server.violations, f"a request was invalid: {self.server.violations}"

    @invariant()
    def an_idle_session_has_nothing_to_run_and_a_result_for_every_call(self):
        if not self.session.busy:
            assert self.session.queue.next_to_run() is None, "the session rests with a row to run"
            messages = MessageLog(self.runtime.database, self.session.id).since()
            results = [part.call_id for message in messages for part in message.parts if isinstance(part, ToolResult)]
            calls = [call.call_id for message in messages for call in message.calls]
            assert results == calls, "a call has no result or two"
            assert [message.text for message in messages if "Internal error" in message.text] == []

    def teardown(self):
        if isinstance(error := sys.exception(), Exception):
            # Real threads may not repeat a failure, and Hypothesis then reports only that its replay differed.
            print(f"E {error!r}", file=sys.stderr)
        if hasattr(self, "runtime"):
            self.draining = True
            self.do(self.runtime.aclose())
            for hold in self.holds:
                hold.release()
            self.server.close()
            self.loop.run_until_complete(self.loop.shutdown_default_executor())
            self.loop.close()
            self.folder.cleanup()


pytestmark = pytest.mark.timeout(0 if LONG else 90)
TestSession = Session.TestCase
TestSession.settings = settings(
    max_examples=3000 if LONG else 80,
    stateful_step_count=100,
    deadline=None,
    derandomize=not LONG,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=["generate"],
)
