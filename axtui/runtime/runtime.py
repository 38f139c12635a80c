"""One project folder: its settings, its store and its open sessions."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from axtui.config.layers import load_settings
from axtui.config.settings import Settings
from axtui.errors import NotFound
from axtui.events import Notice
from axtui.paths import data_dir
from axtui.permissions.policy import Policy
from axtui.providers.base import Provider
from axtui.providers.connect import open_provider
from axtui.providers.keys import secrets
from axtui.runtime.commands import COMMANDS
from axtui.runtime.features import Feature
from axtui.runtime.session import Session
from axtui.store.database import Database
from axtui.store.records import Records
from axtui.store.sessions import SessionInfo, Sessions

TOKEN_VARIABLE = "AXTUI_TOKEN"


class Service(Protocol):
    async def aclose(self) -> None: ...


S = TypeVar("S", bound=Service)


class Runtime:
    def __init__(
        self,
        directory: Path,
        flags: dict[str, Any] | None = None,
        *,
        attended: bool = True,
        data_folder: Path | None = None,
        connect: Callable[[Settings], Provider] = open_provider,
        features: Iterable[Callable[[Session], Feature]] = (),
    ) -> None:
        """`flags` are settings that win over every file. When not `attended`, what would ask is refused."""
        self.directory = directory.resolve()
        self.flags = flags or {}
        self.attended = attended
        self.connect = connect
        self.commands = {command.name: command for command in COMMANDS}
        self.features: list[Callable[[Session], Feature]] = list(features)
        self.open_sessions: dict[str, Session] = {}
        self.on_screen: Session | None = None
        self._services: dict[object, Service] = {}
        self.key_variables: set[str] = set()
        self.database = Database(data_folder or data_dir())
        self.database.on_damage = self._warn
        self.sessions = Sessions(self.database)
        self._trust = Records(self.database, self.directory, "trust", bool)
        self.remembered_rules = Records(self.database, self.directory, "allow", str)
        try:
            self.reload_settings()
        except BaseException:
            self.database.close()
            raise

    def _warn(self, warning: str) -> None:
        for session in self.open_sessions.values():
            session.emit(Notice(warning, "warning"))

    @property
    def trusted(self) -> bool:
        return bool(self._trust.get("settings"))

    def set_trusted(self, trusted: bool) -> None:
        load_settings(self.directory, self.flags, trusted)  # a mistake in the files changes nothing
        self._trust.put("settings", trusted)
        self.reload_settings()

    def reload_settings(self) -> None:
        """Open sessions follow. Each keeps its permission mode unless the settings now name another."""
        previous_mode = self.settings.permission_mode if self.open_sessions else None
        self.settings: Settings
        self.settings, self.withheld_settings = load_settings(self.directory, self.flags, self.trusted)
        keys = secrets(self.settings) | {TOKEN_VARIABLE: os.environ.get(TOKEN_VARIABLE, "")}
        self.key_variables.update(keys)
        self.database.hide(keys.values())
        for session in self.open_sessions.values():
            mode = session.policy.mode
            session.policy = self.new_policy(session.workspace.scratch)
            if self.settings.permission_mode == previous_mode:
                session.policy.mode = mode
            session.apply_settings()

    def service(self, kind: Callable[["Runtime"], S]) -> S:
        """What all sessions share, such as connections. Made on first use, and closed with the runtime."""
        if kind not in self._services:
            self._services[kind] = kind(self)
        return cast(S, self._services[kind])

    def new_policy(self, scratch: Path) -> Policy:
        policy = Policy(self.directory, self.settings.permission_mode, self.settings.permissions, scratch)
        policy.allow(self.remembered_rules.all())
        return policy

    def allow_always(self, rules: Iterable[str]) -> None:
        """For this folder, on this machine. Nothing is written into the project."""
        for rule in rules:
            self.remembered_rules.put(rule, rule)
            for session in self.open_sessions.values():
                session.policy.allow([rule])

    def new_session(self) -> Session:
        return self.session(self.sessions.create(self.directory).id)

    def latest_session(self) -> Session:
        for info in self.sessions.recent(self.directory, 1):
            return self.session(info.id)
        raise NotFound(f"There is no earlier session in {self.directory} to continue.")

    def stored(self, session_id: str) -> SessionInfo:
        """One of this folder's sessions, which need not be open."""
        info = self.sessions.get(session_id)
        if info.directory != str(self.directory):
            raise NotFound(f"Session {session_id} belongs to {info.directory}. Open it from there.")
        return info

    def session(self, session_id: str) -> Session:
        """Opens the session if need be, which no other process can then do."""
        if session_id not in self.open_sessions:
            self.open_sessions[session_id] = Session(self, self.stored(session_id).id)
        return self.open_sessions[session_id]

    async def close_session(self, session: Session) -> None:
        if self.open_sessions.pop(session.id, None):
            await session.aclose()

    async def aclose(self) -> None:
        try:
            while self.open_sessions:
                await self.close_session(next(iter(self.open_sessions.values())))
            for service in self._services.values():
                await service.aclose()
        finally:
            self.database.close()
