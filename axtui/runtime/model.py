"""A session's model: which one it is, what is known about it, and what it has used."""

import asyncio
import dataclasses
from typing import TYPE_CHECKING, Any, get_args

import msgspec

from axtui.config.settings import Effort, Settings
from axtui.errors import Invalid
from axtui.events import Notice, StatusChanged
from axtui.messages import Message, Text, Usage
from axtui.providers.base import Block, Provider, ProviderError, Reply, Request
from axtui.providers.info import ModelInfo
from axtui.providers.presets import presets
from axtui.runtime.tasks import settled, spawn
from axtui.store.records import Records

if TYPE_CHECKING:
    from axtui.runtime.session import Session

_ENDPOINT = ("model", "base_url", "protocol")


class Spend(msgspec.Struct):
    tokens: Usage = msgspec.field(default_factory=Usage)
    cost: float = 0.0
    """US dollars, for the requests whose price was known."""
    requests: int = 0
    priced_requests: int = 0
    context: int | None = None
    """Tokens in the conversation at its latest step."""


class SessionModel:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._choices: Records[dict[str, Any]] = Records(session.database, session.id, "model", dict[str, Any])
        self._spent = Records(session.database, session.id, "spend", Spend)
        self._provider: Provider | None = None
        self._describing: asyncio.Task[ModelInfo] | None = None
        self._unpriced: list[Usage] = []
        self._settings: tuple[Settings, Settings] | None = None
        self.info: ModelInfo | None = None
        self.spend = self._spent.get("total") or Spend()
        # A resumed session keeps the model that flags or /model gave it, unless flags now give another.
        flags, self._choice = session.runtime.flags, self._choices.get("choice") or {}
        if flags.keys() & _ENDPOINT:
            self._choice |= {key: getattr(session.runtime.settings, key) for key in _ENDPOINT}
        if "effort" in flags:
            self._choice["effort"] = flags["effort"]

    @property
    def settings(self) -> Settings:
        shared = self._session.runtime.settings
        if self._settings is None or self._settings[0] is not shared:
            self._settings = shared, dataclasses.replace(shared, **self._choice)
        return self._settings[1]

    @property
    def provider(self) -> Provider:
        if self._provider is None:
            self._provider = self._session.runtime.connect(self.settings)
            self._remember({})
        return self._provider

    async def choose(self, name: str) -> None:
        """On a server given by URL, a name stays with that server unless only a preset could mean it."""
        settings = self.settings
        choice: dict[str, Any] = {"model": name, "base_url": settings.base_url, "protocol": settings.protocol}
        if settings.base_url and name.partition("/")[0] in presets(settings) and not await self._is_listed(name):
            choice |= {"base_url": None, "protocol": None}
        provider = self._session.runtime.connect(dataclasses.replace(settings, **choice))
        await self.disconnect()
        self._provider = provider
        self._remember(choice)
        self.describe_soon()

    def set_effort(self, level: str) -> str:
        levels = ("auto", *get_args(Effort))
        if level not in levels:
            raise Invalid(f'There is no effort "{level}". The levels are {", ".join(levels)}.')
        self._remember({"effort": None if level == "auto" else level})
        return level

    def inherit(self, other: "SessionModel") -> None:
        self._remember(other._choice)

    async def follow_settings(self) -> None:
        """Forgets this session's own choice of model."""
        await self.disconnect()
        self._choice = {key: value for key, value in self._choice.items() if key not in _ENDPOINT}
        self._remember({})

    async def disconnect(self) -> None:
        provider, describing = self._provider, self._describing
        self._provider = self._describing = self.info = None
        self._unpriced.clear()
        if describing:
            describing.cancel()
            await settled([describing])
        if provider:
            await provider.aclose()

    def describe_soon(self) -> "asyncio.Task[ModelInfo]":
        """Asks again while the window is unknown: some servers know it only once the model is loaded."""
        if self._describing is None or (self.info and self.info.context_window is None and self._describing.done()):
            self._describing = spawn(self._describe(self.provider))
        return self._describing

    async def described(self) -> ModelInfo:
        return self.info or await asyncio.shield(self.describe_soon())

    def count(self, usage: Usage | None, in_conversation: bool = False) -> None:
        if usage:
            before, now = msgspec.structs.astuple(self.spend.tokens), msgspec.structs.astuple(usage)
            self.spend.tokens = Usage(*map(sum, zip(before, now, strict=True)))
            self.spend.requests += 1
            self._unpriced.append(usage)
            self.set_context(usage.context if in_conversation else self.spend.context)
        if self._provider:
            self.describe_soon()

    def set_context(self, tokens: int | None) -> None:
        self.spend.context = tokens
        while self.info and self._unpriced:
            if (cost := self.info.cost(self._unpriced.pop())) is not None:
                self.spend.cost += cost
                self.spend.priced_requests += 1
        self._spent.put("total", self.spend)

    def announce_retry(self, reason: str, seconds: float) -> None:
        self._session.emit(Notice(f"{reason.rstrip('.')}. Trying again in {seconds:.1f} s.", "warning"))

    async def complete(self, system: str, prompt: str, most_characters: int) -> str:
        """A request on the side, without tools or history. An answer that runs on is cut at `most_characters`."""
        written = 0

        def watch(block: Block, text: str) -> None:
            nonlocal written
            written += len(text) if block.kind == "text" else 0
            if written > most_characters:
                stream.cancel()

        reply = Reply(watch, self.announce_retry)
        stream = spawn(self.provider.stream(Request(system, [Message("user", [Text(prompt)])]), reply))
        try:
            await asyncio.wait([stream])
        finally:
            stream.cancel()
            await settled([stream])
        if not stream.cancelled():
            stream.result()
        self.count(reply.usage)
        answer = Message("assistant", reply.parts()).text[:most_characters].strip()
        if not answer or reply.stop == "refusal":
            raise ProviderError("The model gave no answer.")
        return answer

    async def _describe(self, provider: Provider) -> ModelInfo:
        info = await provider.describe()
        if info != self.info:
            self.info = info
            if self._unpriced:
                self.set_context(self.spend.context)
            self._session.emit(StatusChanged())
        return info

    async def _is_listed(self, name: str) -> bool:
        from axtui.providers.connect import list_models

        try:
            return name in await list_models(self.settings)
        except ProviderError:
            return False

    def _remember(self, changes: dict[str, Any]) -> None:
        self._choice, self._settings = self._choice | changes, None
        # A URL can hold a credential, and those never reach the store.
        private = any(mark in (self._choice.get("base_url") or "") for mark in "@?")
        kept = {key: value for key, value in self._choice.items() if not (private and key in _ENDPOINT)}
        if kept != (self._choices.get("choice") or {}):
            self._choices.put("choice", kept)
        self._session.emit(StatusChanged())
