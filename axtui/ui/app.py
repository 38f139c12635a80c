"""The application: it routes every key to an action, and every session event to the screen.

Keys are handled here, one after another, rather than by widgets with their own message queues.
That is what keeps a steer or an Enter from overtaking the letters typed just before it.
"""

import asyncio
import inspect
import signal
import time
from collections.abc import Awaitable, Callable
from typing import ClassVar, Literal

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal

from axtui import events as session_events
from axtui.errors import AxtuiError, Invalid
from axtui.messages import Level
from axtui.runtime.commands import Command
from axtui.runtime.faults import explain
from axtui.runtime.session import Session
from axtui.ui.action import Action, Context
from axtui.ui.actions import ACTIONS, ACTIVE_TOGETHER
from axtui.ui.composer import Composer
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
from axtui.ui.panels.welcome import welcome
from axtui.ui.steer_key import SteerKey
from axtui.ui.theme import Palette, apply_theme, load_theme
from axtui.ui.transcript import Transcript

REDRAW_DELAY = 0.03
MESSAGE_SECONDS = 6.0
QUIT_SECONDS = 2.0
_COMPOSING: tuple[Context, ...] = ("composer", "editor", "global")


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
        super().__init__(driver_class=TerminalDriver)
        self.session, self.runtime, settings = session, session.runtime, session.settings
        self.actions = ACTIONS
        self.keymap = Keymap(settings.keymap, settings.keybinds, ACTIONS, ACTIVE_TOGETHER)
        self._problems = list(self.keymap.problems)
        try:
            theme = load_theme(settings.theme)
        except Invalid as error:
            self._problems.append(f"{error} Using the dark theme.")
            theme = load_theme("dark")
        apply_theme(self, theme)
        self.palette = Palette(theme)
        self.transcript: Transcript = Transcript(self.palette, self.keymap.label)
        self.frame = Frame(self)
        self.steer_key = SteerKey()
        self.composer = Composer(session, self._report)
        self.waiting: Dialog | None = None
        """An approval or a question that shows above the composer until the user turns to it."""
        self._opening = opening or Opening()
        self._dialogs: list[Dialog] = []
        self._timers_by_purpose: dict[str, asyncio.TimerHandle] = {}
        self._quit_pressed = -QUIT_SECONDS
        self._unsubscribe: Callable[[], None] = lambda: None
        for action in ACTIONS.values():
            if action.slash:
                self.runtime.commands[action.slash] = self._as_command(action)

    def compose(self) -> ComposeResult:
        yield Horizontal(self.transcript, self.frame.sidebar)
        yield self.frame.dock

    async def on_mount(self) -> None:
        for number in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)
        self._follow_session()
        for text in self._opening.notices:
            self.transcript.apply(session_events.Notice(text))
        for text in self._problems:
            self.transcript.apply(session_events.Notice(text, "warning"))
        await self._guarded(self._begin)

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
            self.composer.field.paste(prompt)

    def on_unmount(self) -> None:
        self._unsubscribe()
        self.composer.save()
        for timer in self._timers_by_purpose.values():
            timer.cancel()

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
        self.session, self.composer, self.waiting = session, Composer(session, self._report), None
        self._follow_session()
        if close:
            session.set_permission_mode(old.policy.mode)
            self.call_later(self.runtime.close_session, old)
        session.turns.advance()
        self.redraw_soon()

    def _heard(self, event: session_events.Event) -> None:
        self.transcript.apply(event)
        if isinstance(event, session_events.HistoryRewritten):
            self.transcript.load(self.session.history.log.page)
        if not isinstance(event, session_events.Streamed | session_events.CallOutput):
            self._find_waiting()
            self.redraw_soon()

    def _find_waiting(self) -> None:
        waiting = waiting_approval(self) or waiting_question(self)
        if self.waiting and self.waiting is not waiting:
            self.close_dialog(self.waiting)
        self.waiting = waiting

    # Drawing.

    def redraw_soon(self) -> None:
        if "redraw" not in self._timers_by_purpose:
            self._after("redraw", REDRAW_DELAY, self._redraw)

    def _redraw(self) -> None:
        self.transcript.set_waiting(self.session.waiting_for)
        try:
            self.frame.draw()
        except AxtuiError as error:
            self.exit(return_code=1, message=str(error))
        if self.session.busy and not self.waiting:
            self._after("tick", TICK_SECONDS, self._redraw)
        elif tick := self._timers_by_purpose.pop("tick", None):
            tick.cancel()

    def _after(self, purpose: str, seconds: float, callback: Callable[[], None]) -> None:
        def fire() -> None:
            del self._timers_by_purpose[purpose]
            callback()

        if earlier := self._timers_by_purpose.get(purpose):
            earlier.cancel()
        self._timers_by_purpose[purpose] = asyncio.get_running_loop().call_later(seconds, fire)

    def flash(self, text: str, level: Level = "info") -> None:
        """A message above the composer, for a few seconds."""
        self.frame.message = text, level
        self._after("message", MESSAGE_SECONDS + len(text) / 20, self._clear_message)
        self.redraw_soon()

    def _clear_message(self) -> None:
        self.frame.message = None
        self.redraw_soon()

    def _report(self, error: Exception) -> None:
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
            await self._key_pressed(event)
        elif isinstance(event, events.Paste):
            if field := self.field:
                await self._guarded(lambda: field.paste(event.text.replace("\r\n", "\n").replace("\r", "\n")))
        else:
            await super().on_event(event)

    async def _key_pressed(self, event: events.Key) -> None:
        character = event.character or ""
        modified = "ctrl+" in event.key or "alt+" in event.key or "super+" in event.key
        types = bool(character) and not modified and character >= " " and character != "\x7f"
        contexts = self.dialog.contexts if self.dialog else _COMPOSING
        if action := self.keymap.action(character if types and character != " " else event.key, contexts):
            await self._guarded(lambda: self.perform(action), only_text=action.context == "editor")
        elif types and (field := self.field):
            await self._guarded(lambda: field.insert(character), only_text=True)

    async def perform(self, action: Action, argument: str = "") -> None:
        result: object
        if action.run:
            result = action.run(self, argument)
        else:
            # A click can answer an approval that the keyboard has not turned to.
            handler = getattr(self.dialog or self.waiting, action.id, None)
            result = handler(argument) if handler else None
        if inspect.isawaitable(result):
            await result

    async def _guarded(self, work: Callable[[], object], only_text: bool = False) -> None:
        """Runs what the user asked for, says why if it fails, and shows the result at once."""
        field = self.field
        before = field.shown if field else ""
        if not only_text:
            self.frame.message = None
        try:
            if inspect.isawaitable(result := work()):
                await result
        except Exception as error:
            self._report(error)
        if field and field is self.field and field.shown != before and self.dialog:
            self.dialog.typed()
        self.composer.save_soon()
        # The hints depend on the draft's first letters alone.
        if only_text and field and field.shown[:2] == before[:2]:
            self.frame.draw_field()
        else:
            self._redraw()

    async def on_panel_view_clicked(self, click: PanelView.Clicked) -> None:
        if click.action:
            await self._guarded(lambda: self.perform(ACTIONS[click.action], click.argument))
        elif click.view is self.frame.dock:
            await self._guarded(lambda: self.frame.click_field(click.column, click.row), only_text=True)

    def _as_command(self, action: Action) -> Command:
        def run(session: Session, argument: str) -> Awaitable[None]:
            return self.perform(action, argument)

        return Command(action.slash, action.summary, run, action.usage, immediate=not action.waits_its_turn)

    def quit_on_second_press(self, action_id: str) -> None:
        if time.monotonic() - self._quit_pressed < QUIT_SECONDS:
            self.exit()
        self._quit_pressed = time.monotonic()
        self.flash(f"Press {self.keymap.label(action_id)} again to quit.")
