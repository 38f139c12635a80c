"""What the three request encoders share: a body built from cached bytes, and the rules for replaying reasoning."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from axtui.config.models import Effort, Quirk
from axtui.messages import Image, ToolCall
from axtui.providers.base import Reply, Request, ToolSpec
from axtui.providers.decoding import Decoder, is_object
from axtui.providers.endpoint import Endpoint
from axtui.providers.failures import Failure
from axtui.providers.families import allowed_effort, signs_prefix
from axtui.providers.history import Exchange, History, Said, digest

Json = dict[str, Any]

_encode = msgspec.json.Encoder().encode

_REFUSED_IMAGE = (
    r"(not support|unsupported|n't support|not accept|no endpoints found that support).{0,40}(image|vision|multimodal)"
    r"|(image|vision).{0,40}(not supported|only supported|not enabled)|not a multimodal model"
    r"|unknown variant .image_url|content must be a string|output of tool call should be"
    r"|image.{0,30}(exceeds?|too large|does not match)|(invalid|could not process).{0,10}image"
)
_STALE_REASONING = (
    r"invalid.{0,12}signature|signature.{0,20}(invalid|not valid)|corrupted thought signature"
    r"|bound to a different conversation|invalid_encrypted_content|could not be (decrypted|verified)"
    r"|thinking.{0,80}cannot be modified"
)


def encode(value: object) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return _encode(_without_surrogates(value))


def _without_surrogates(value: object) -> object:
    """A file name that is not UTF-8 leaves them in a string."""
    if isinstance(value, dict):
        return {key: _without_surrogates(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_surrogates(inner) for inner in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def arguments(call: ToolCall) -> str:
    """Servers refuse a history with arguments that are not an object, even if their own model wrote them."""
    return call.arguments if is_object(call.arguments) else encode({"invalid_arguments": call.arguments}).decode()


def _merge(base: Json, over: Json) -> Json:
    """Objects are merged, except one with a `type`, whose other fields depend on that."""
    both = (key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict))
    return base | over | {key: _merge(base[key], over[key]) for key in both if "type" not in over[key]}


class Wire(ABC):
    """One protocol, as one model speaks it."""

    path: ClassVar[str]
    remedies: ClassVar[dict[Quirk, str]] = {}
    """The quirks that a server gives away by refusing a request, with the words that do so."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.quirks: set[Quirk] = set(endpoint.preset.quirks)
        self._refused: set[str] = set()
        """The ids of images and signed parts that the server has refused, and would at every later step."""
        self._preamble: tuple[str, list[ToolSpec]] | None = None
        self._opening = b""
        self._seed = ""
        self.history = History(self._encode_exchange)

    @abstractmethod
    def opening(self, system: str, tools: Sequence[ToolSpec]) -> Json:
        """The body's stable fields, of which empty ones are left out. The last is the list that the history goes on."""

    @abstractmethod
    def items(self, exchange: Exchange, before: str) -> list[Json]: ...

    @abstractmethod
    def fields(self, effort: Effort | None) -> Json:
        """The body's other fields, before the user's options."""

    @abstractmethod
    def effort_fields(self, effort: Effort) -> Json: ...

    @abstractmethod
    def decoder(self, reply: Reply, stamp: dict[str, str]) -> Decoder: ...

    def pieces(self, tail: str) -> list[bytes]:
        return [*self.history.pieces[:-1], self.history.last_with(tail)] if tail else list(self.history.pieces)

    @property
    def cache_key(self) -> str | None:
        """The same for every request that begins alike, which sends them to the machine that has them cached."""
        return self.history.encoded[0].digest if "prompt_cache_key" in self.quirks else None

    def prepare(self, request: Request, reply: Reply) -> tuple[bytes, Decoder]:
        """The request's body, and the decoder for its answer."""
        if (preamble := (request.system, list(request.tools))) != self._preamble:
            *stable, listed = self.opening(*preamble).items()
            given = [("model", self.endpoint.model), *((key, value) for key, value in stable if value), listed]
            opening = encode(dict(given)).removesuffix(b"]}")
            self._opening = opening if opening.endswith(b"[") else opening + b","
            self._preamble, self._seed = preamble, digest(opening)
        self.history.update(self._seed, request.messages)
        tail = request.tail if request.tail.strip() else ""
        effort = allowed_effort(self.endpoint.model, request.effort)
        fields = _merge(self.fields(effort), self.endpoint.settings.options)
        fields = _merge(fields, self.effort_fields(effort) if effort else {})
        closing = encode({"stream": True} | {key: value for key, value in fields.items() if value is not None})
        pieces = self.pieces(tail)
        pieces[0] = self._opening + pieces[0]
        pieces[-1] += b"]," + closing[1:]
        # No later request holds this tail, so what follows one has no prefix to be bound to.
        stamp = {"by": self.endpoint.author, "after": "" if tail else self.history.encoded[-1].digest}
        return b",".join(pieces), self.decoder(reply, stamp)

    def replay(self, part: Said) -> Json:
        """What this model asked to see again with the part. Empty for another model's."""
        replay = part.replay or {}
        return replay if replay.get("by") == self.endpoint.author and part.id not in self._refused else {}

    def signed_replay(self, part: Said, before: str) -> Json:
        """`replay`, unless the part's signature covers a conversation that has since changed."""
        replay = self.replay(part)
        return replay if replay.get("after") == before or not signs_prefix(self.endpoint.model) else {}

    def recognise(self, headers: Mapping[str, str]) -> bool:
        """Whether an answer's headers show that this server would misread the request, which must be sent again."""
        return False

    def learn(self, quirk: Quirk) -> bool:
        """Whether the quirk is news."""
        if quirk in self.quirks:
            return False
        self.quirks.add(quirk)
        self.history.forget()
        return True

    def adapt(self, failure: Failure) -> bool:
        """Learn from a refusal how this server wants its requests, and say whether there was anything to learn."""
        if failure.kind != "refused" or failure.status in (401, 429) or failure.overflow:
            return False
        if any(failure.says(words) and self.learn(quirk) for quirk, words in self.remedies.items()):
            return True
        exchanges = [encoded.exchange for encoded in self.history.encoded]
        refused = set()
        if failure.says(_STALE_REASONING):
            refused |= {part.id for exchange in exchanges for part in exchange.said if self.replay(part)}
        if failure.says(_REFUSED_IMAGE):
            refused |= {image.id for exchange in exchanges for image in exchange.images}
        if refused <= self._refused:
            return False
        self._refused |= refused
        self.history.forget()
        return True

    def _encode_exchange(self, exchange: Exchange, before: str) -> bytes:
        if self.endpoint.settings.images is False or any(image.id in self._refused for image in exchange.images):
            exchange = exchange.without_images()
        return encode(self.items(exchange, before))[1:-1]
