"""The application: it holds the parts of the screen together, and brings them every event of the session."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable
from typing import ClassVar, Literal

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal

from axtui import events as session_events
from axtui.errors import Invalid
from axtui.features.verification.feature import Verification
from axtui.messages import Level
from axtui.runtime.commands import Command
from axtui.runtime.faults import explain
from axtui.runtime.session import Session
from axtui.ui.action import Action
from axtui.ui.actions import ACTIONS, ACTIVE_TOGETHER
from axtui.ui.attention import Attention
from axtui.ui.completer import Completer
from axtui.ui.composer import Composer
from axtui.ui.controls.copying import copy_text
from axtui.ui.dialogs.approval import waiting_approval
from axtui.ui.dialogs.base import Dialog
from axtui.ui.dialogs.question import waiting_question
from axtui.ui.driver import TerminalDriver
from axtui.ui.editing.field import Field
from axtui.ui.frame import Frame
from axtui.ui.keymap import Keymap
from axtui.ui.opening import Opening
from axtui.ui.panel_view import PanelView
from axtui.ui.panels.status import TICK_SECONDS
from axtui.ui.panels.verdict import keep_verdict_live
from axtui.ui.panels.welcome import welcome
from axtui.ui.router import Router
from axtui.ui.steer_key import SteerKey
from axtui.ui.textual_private import crash
from axtui.ui.theme import Palette, Theme, load_theme
from axtui.ui.timers import Timers
from axtui.ui.transcript import Transcript

REDRAW_DELAY = 0.03
MESSAGE_SECONDS = 6.0
QUIT_SECONDS = 2.0
LOOK_AROUND_DELAY = 0.2


class AxtuiApp(App[Literal["demo"]], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    CSS: ClassVar[str] = """
    Screen { overflow: hidden; }
    Horizontal, Transcript, #sidebar { height: 1fr; }
    Transcript { width: 1fr; }
    #dock { height: 5; }
    """

    def __init__(self, session: Session, opening: Opening | None = None) -> None:
        super().__init__(driver_class=TerminalDriver, ansi_color=True)
        self.session, self.runtime, settings = session, session.runtime, session.settings
        self.actions = ACTIONS
        self.keymap = Keymap(settings.keymap, settings.keybinds, ACTIONS, ACTIVE_TOGETHER)
        self._problems = list(self.keymap.problems)
        try:
            theme = load_theme(settings.theme)
        except Invalid as error:
            self._problems.append(f"{error} Using the dark theme.")
            theme = load_theme("dark")
        self.palette = Palette(theme)
        self.transcript: Transcript = Transcript(self.palette, self.keymap.label)
        self.frame = Frame(self)
        self.timers = Timers()
        self.attention = Attention(self)
        self.completer = Completer(self)
        self.steer_key = SteerKey()
        self.composer = Composer(session, self.report)
        self._problems += self.runtime.database.damage
        self.waiting: Dialog | None = None
        """An approval or a question that shows above the composer until the user turns to it."""
        self._opening = opening or Opening()
        self._dialogs: list[Dialog] = []
        self._router = Router(self)
        self._quit_pressed = -QUIT_SECONDS
        self._unsubscribe: Callable[[], None] = lambda: None
        for action in ACTIONS.values():
            if action.slash:
                self.runtime.commands[action.slash] = self._as_command(action)

    def compose(self) -> ComposeResult:
        yield Horizontal(self.transcript, self.frame.sidebar)
        yield self.frame.dock

    def on_load(self) -> None:
        # From Python 3.12 on Textual makes every task on the loop start eagerly, which the runtime's libraries
        # do not expect: under it, Python 3.13.0 cannot open a connection.
        asyncio.get_running_loop().set_task_factory(None)

    async def on_mount(self) -> None:
        for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)
        self._follow_session()
        for text in self._opening.notices:
            self.transcript.apply(session_events.Notice(text))
        for text in self._problems:
            self.transcript.apply(session_events.Notice(text, "warning"))
        await self._router.run(self._begin)
        self.timers.start("look around", LOOK_AROUND_DELAY, self._look_around)

    async def _begin(self) -> None:
        prompt, wanted = self._opening.prompt, self._opening.session_to_open
        try:
            if wanted is not None:
                await self.perform(ACTIONS["session_pick"], wanted)
            elif not self.session.settings.model:
                await self.perform(ACTIONS["setup_open"])
            elif prompt:
                await self.session.submit(prompt)
                prompt = ""
        finally:
            self.composer.field.paste(prompt + self._opening.draft)

    def on_unmount(self) -> None:
        self._unsubscribe()
        self.composer.save()
        self.timers.cancel(*self.timers.pending)

    # The session.

    def _follow_session(self) -> None:
        self._unsubscribe = self.session.subscribe(self._heard)
        self.runtime.on_screen = self.session
        self._find_waiting()
        self.transcript.set_welcome(welcome(self))
        self.transcript.load(self.session.history.log.page)
        for event in self.session.live.replay():
            self.transcript.apply(event)

    def switch_to(self, session: Session, close: bool = True) -> None:
        """Shows another session. With `close`, this one closes once the command that asked for that has ended."""
        old, draft = self.session, self.composer
        self._unsubscribe()
        while self._dialogs:
            self.close_dialog()
        draft.save()
        self.session, self.composer, self.waiting = session, Composer(session, self.report), None
        self._follow_session()
        if close:
            session.set_permission_mode(old.policy.mode)
            self.call_later(self.runtime.close_session, old)
        session.turns.advance()
        self.redraw_soon()

    def _heard(self, event: session_events.Event) -> None:
        self.transcript.apply(event)
        if isinstance(event, session_events.TurnEnded):
            self._look_around(at_files=False)
        if isinstance(event, session_events.HistoryRewritten):
            self.transcript.load(self.session.history.log.page)
        if not isinstance(event, session_events.Streamed | session_events.CallOutput):
            self._find_waiting()
            self.redraw_soon()

    def _find_waiting(self) -> None:
        question = waiting_question(self)
        waiting = question if question and question is self.waiting else waiting_approval(self) or question
        if self.waiting and self.waiting is not waiting:
            self.close_dialog(self.waiting)
        self.waiting = waiting

    # Drawing.

    def redraw_soon(self) -> None:
        if "redraw" not in self.timers.pending:
            self.timers.start("redraw", REDRAW_DELAY, self.redraw)

    def redraw(self) -> None:
        self.timers.cancel("redraw", "tick")
        self.transcript.set_waiting(self.session.waiting_for)
        self.attention.update()
        try:
            self.frame.draw()
        except Exception as error:
            crash(self, error)
        if self.session.busy and not self.waiting:
            self.timers.start("tick", TICK_SECONDS, self.redraw)
        keep_verdict_live(self)

    def show_theme(self, theme: Theme) -> None:
        if theme != self.palette.theme:
            self.palette = Palette(theme)
            self.transcript.set_palette(self.palette)
            self.transcript.set_welcome(welcome(self))
            self.redraw_soon()

    def _look_around(self, at_files: bool = True) -> None:
        """At moments when the world outside may have changed."""
        from axtui.worktree.repository import current_branch

        if at_files:
            self.session.feature(Verification).refresh_soon()
        self.frame.branch = current_branch(self.session.directory)
        self.redraw_soon()

    def flash(self, text: str, level: Level = "info") -> None:
        """A message above the composer, for a few seconds."""
        self.frame.message = text, level
        self.timers.start("message", MESSAGE_SECONDS + len(text) / 20, self._clear_message)
        self.redraw_soon()

    def _clear_message(self) -> None:
        self.frame.message = None
        self.redraw_soon()

    def report(self, error: Exception) -> None:
        self.flash(explain(error), "error")

    # Dialogs.

    @property
    def dialog(self) -> Dialog | None:
        return self._dialogs[-1] if self._dialogs else None

    @property
    def field(self) -> Field | None:
        """Where typing goes now."""
        return self.dialog.field if self.dialog else self.composer.field

    def open(self, dialog: Dialog) -> None:
        if type(dialog) is not type(self.dialog) or dialog.title != self._dialogs[-1].title:
            self._dialogs.append(dialog)
        self.redraw_soon()

    def close_dialog(self, dialog: Dialog | None = None) -> None:
        """That one, or the one in front."""
        if (dialog := dialog or self.dialog) and dialog in self._dialogs:
            self._dialogs.remove(dialog)
            dialog.closed()
        self.redraw_soon()

    # Keys and actions.

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            await self._router.key(event)
        elif isinstance(event, events.Paste):
            await self._router.paste(event.text)
        elif isinstance(event, events.AppFocus | events.AppBlur):
            # Textual would restyle the whole screen for this.
            self.attention.watched = isinstance(event, events.AppFocus)
            self._look_around()
        else:
            await super().on_event(event)

    async def perform(self, action: Action, argument: str = "") -> None:
        await self._router.perform(action, argument)

    async def on_panel_view_clicked(self, click: PanelView.Clicked) -> None:
        if click.action:
            await self._router.run(lambda: self.perform(ACTIONS[click.action], click.argument))
        elif click.view is self.frame.dock:
            await self._router.run(lambda: self.frame.click_field(click.column, click.row), only_text=True)

    def on_transcript_selected(self, selected: Transcript.Selected) -> None:
        copy_text(self, selected.text)

    def _as_command(self, action: Action) -> Command:
        def run(session: Session, argument: str) -> Awaitable[None]:
            return self.perform(action, argument)

        return Command(action.slash, action.summary, run, action.usage, immediate=not action.waits_its_turn)

    def quit_on_second_press(self, action_id: str) -> None:
        if time.monotonic() - self._quit_pressed < QUIT_SECONDS:
            self.exit()
        self._quit_pressed = time.monotonic()
        self.flash(f"Press {self.keymap.label(action_id)} again to quit.")
