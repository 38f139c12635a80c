"""What went wrong with one attempt, whether another is worth making, and what to tell the user."""

import re
import time
from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from axtui.providers.base import ContextOverflow, ProviderError
from axtui.providers.endpoint import Endpoint
from axtui.providers.keys import KEY_VARIABLE, keys_file

Kind = Literal["refused", "unreachable", "certificate", "proxy", "stalled", "truncated", "wrong_api", "overflow"]

_OVERFLOW = (
    r"context_length_exceeded|exceeds the context window|prompt is too long|exceed context limit"
    r"|maximum context length|reduce the length of the messages|too large for model with"
    r"|input token count.*exceeds the maximum|exceed_context_size|exceeds the available context size"
    r"|(greater|longer) than the context length|context size has been exceeded|request_too_large"
)
_NO_CREDIT = r"insufficient_quota|credit balance|insufficient (balance|credits)|spend(ing)?[ _](limit|cap)|usage limits"
_PASSING = r"overloaded|rate.?limit|server_error|api_error|timeout|unavailable|tool_use_failed"
_WRONG_KEY = r"(invalid|incorrect|valid).{0,12}api.?key|api.?key.{0,12}(invalid|not valid)|authentication_error"
_WRONG_MODEL = (
    r"model_not_found|(invalid|unknown|no such|not a valid) model|not_found_error.*model:"
    r"|model\b.{0,120}(not found|not exist|decommissioned)"
)


class Failure(Exception):
    """One failed attempt, in the server's own words where it gave any."""

    def __init__(
        self,
        message: str,
        *,
        kind: Kind = "refused",
        status: int = 0,
        codes: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind
        self.status = status
        self.codes = codes
        self.headers = headers or {}

    def says(self, pattern: str) -> bool:
        return re.search(pattern, f"{self.codes} {self.message[:4000]}", re.I | re.S) is not None

    @property
    def overflow(self) -> bool:
        return self.kind == "overflow" or self.status == 413 or (self.status != 429 and self.says(_OVERFLOW))

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        if self.kind != "refused":
            return self.kind in ("unreachable", "stalled", "truncated")
        if self.overflow or self.says(_NO_CREDIT):
            return False
        if verdict := self.headers.get("x-should-retry"):
            return verdict == "true"
        if self.status == 429 and self.retry_after is None and "anthropic-organization-id" in self.headers:
            return False  # Anthropic's spend cap, which unlike its rate limits names no time.
        return self.status in (408, 409, 429) or self.status >= 500 or (not self.status and self.says(_PASSING))

    @property
    def retry_after(self) -> float | None:
        from email.utils import mktime_tz, parsedate_tz

        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
            if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := self.headers.get(name, "")):
                return float(value) * unit
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None


def from_body(body: bytes, status: int, headers: Mapping[str, str]) -> Failure:
    try:
        return from_payload(msgspec.json.decode(body), status, headers)
    except ValueError:
        text = body.decode(errors="replace")
        title = re.search(r"<title>(.*?)</title>", text, re.I | re.S)
        return Failure(title[1] if title else text, status=status, headers=headers)


def from_payload(payload: Any, status: int = 0, headers: Mapping[str, str] | None = None) -> Failure:
    """Reads an error object in any of the shapes that servers give it, in a response or inside a stream."""
    if isinstance(payload, list) and payload:
        payload = payload[0]
    error = (payload.get("error") or payload) if isinstance(payload, dict) else payload
    if not isinstance(error, dict):
        return Failure(str(error), status=status, headers=headers)
    message = str(error.get("message") or error.get("detail") or error)
    if isinstance(metadata := error.get("metadata"), dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"  # OpenRouter keeps the upstream provider's words here.
    code = error.get("code")
    status = status or (code if isinstance(code, int) and 400 <= code < 600 else 0)
    return Failure(message, status=status, codes=f"{error.get('type')} {code} {error.get('param')}", headers=headers)


def summary(failure: Failure, endpoint: Endpoint) -> str:
    """One line without credentials, which some servers repeat in their errors."""
    text = failure.message
    for secret in (endpoint.key, *endpoint.preset.headers.values()):
        if len(secret) >= 4:
            text = text.replace(secret, "[key]")
    text = "".join(filter(str.isprintable, " ".join(text[:4000].split())))[:500].rstrip(".")
    return f"HTTP {failure.status}: {text}".removesuffix(": ") if failure.status else text


def explain(failure: Failure, endpoint: Endpoint) -> ProviderError:
    what = summary(failure, endpoint)
    if failure.overflow:
        return ContextOverflow(f"The conversation does not fit the context window of {endpoint.name} ({what}).")
    lead = {
        "refused": f"{endpoint.shown_url} answered with an error",
        "wrong_api": f"{endpoint.shown_url} does not answer like a model server",
        "stalled": f"{endpoint.shown_url} stalled",
        "truncated": f"The answer from {endpoint.shown_url} broke off",
    }.get(failure.kind, f"Cannot reach {endpoint.shown_url}")
    return ProviderError(f"{lead} ({what}). {_advice(failure, endpoint)}".strip())


def _advice(failure: Failure, endpoint: Endpoint) -> str:
    check_url = f"Check --base-url, which usually ends in /v1, and --protocol, which is now {endpoint.protocol}."
    by_kind = {
        "unreachable": f"Check {'that the server is running' if endpoint.nearby else 'the network'}, and --base-url.",
        "certificate": "If you trust the issuer, add it to the system's certificates or name it in SSL_CERT_FILE.",
        "proxy": "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.",
        "stalled": f'If the model is only slow, raise models."{endpoint.name}".stall_timeout in axtui.json.',
        "truncated": "Try again.",
        "wrong_api": check_url,
    }
    if failure.kind != "refused":
        return by_kind[failure.kind]
    if failure.status == 407:
        return by_kind["proxy"]
    if failure.status == 402 or failure.says(_NO_CREDIT):
        return "Add credit or raise the account's limit, or choose another model with /model."
    if failure.says(_WRONG_MODEL):
        return f'The server has no model "{endpoint.model}" for you. Choose another with --model or /model.'
    if failure.status in (401, 403) or failure.says(_WRONG_KEY):
        if endpoint.key:
            return f"The key was refused. Check {endpoint.key_source}."
        if endpoint.key_source:
            return f"The server wants a key. Set {endpoint.key_source}."
        return f"The server wants a key. Use --base-url with {KEY_VARIABLE}, or save one in {keys_file()}."
    if failure.status in (404, 405) or 300 <= failure.status < 400:
        return check_url
    if endpoint.protocol == "chat" and failure.says(r"/v1/responses"):
        return "This model needs --protocol responses."
    if failure.says(r"effort|thinking|reasoning"):
        return "Choose another level with --effort or /effort."
    if failure.says(r"max_(completion_|output_)?tokens"):
        return f'Set models."{endpoint.name}".output_limit in axtui.json.'
    if failure.says(r"support tool|--jinja|tool.choice"):
        return "Choose a model that can call tools, or turn tool calling on in the server."
    if wait := failure.retry_after:
        return f"The server asks you to wait {wait:.0f} s."
    return "Try again later, or choose another model with /model." if failure.passing else ""
