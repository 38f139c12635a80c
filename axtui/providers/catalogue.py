"""Looks a model up in genai-prices. It is slow to import and large, so a short-lived process does that once a day."""

import asyncio
import contextlib
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from axtui.files import write_atomically
from axtui.paths import cache_dir
from axtui.providers.history import digest
from axtui.providers.info import Rate

_READER = Path(__file__).with_name("catalogue_reader.py")


@dataclass(frozen=True)
class Entry:
    day: str
    found: bool = False
    context_window: int | None = None
    rates: tuple[Rate, ...] = ()


async def look_up(provider: str | None, url: str, model: str) -> Entry:
    """By the catalogue's id for the provider or, without one, by its URL."""
    today = time.strftime("%Y-%m-%d", time.gmtime())
    question = msgspec.json.encode({"provider": provider, "url": url, "model": model, "day": today})
    path = cache_dir() / "models" / f"{digest(f'{provider} {url} {model}'.encode())}.json"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        if (cached := msgspec.json.decode(path.read_bytes(), type=Entry)).day == today:
            return cached
    try:
        answer = await _ask(question)
        entry = msgspec.json.decode(answer, type=Entry)
    except (OSError, msgspec.DecodeError):
        return Entry(today)
    with contextlib.suppress(OSError):
        await asyncio.to_thread(write_atomically, path, answer)
    return entry


async def _ask(question: bytes) -> bytes:
    pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    # -P keeps the script's folder off the import path; run as a script, the project's folder is never on it.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", _READER, stdin=pipe, stdout=pipe, stderr=nothing
    )
    try:
        return (await process.communicate(question))[0]
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
