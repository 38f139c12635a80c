"""One skill or command, read from its file."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from axtui.errors import Invalid
from axtui.features.skills import front_matter
from axtui.features.skills.places import Place
from axtui.files import read_text
from axtui.runtime.prompt import is_own_markdown

MAX_FILE_BYTES = 256_000
MAX_NAME = 64
MAX_DESCRIPTION = 1024
LINK_LEAVES = "it is a link out of the repository, which is followed only once you trust this folder"

_NAME = re.compile(rf"\w[\w:.-]{{0,{MAX_NAME - 1}}}")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class Entry(NamedTuple):
    place: Place
    path: Path
    target: Path
    """With links resolved."""
    name: str
    description: str
    hint: str
    """What to type after the name."""
    for_model: bool
    for_user: bool
    body: str

    @property
    def folder(self) -> Path:
        return self.path.parent


def leaves_repository(path: str | Path, place: Place) -> bool:
    return place.repository is not None and not Path(os.path.realpath(path)).is_relative_to(place.repository)


def read_entry(path: Path, place: Place) -> Entry:
    """Raises `Invalid` with a reason that follows the file's name."""
    fields, body = front_matter.split(_text(path, place))
    if not (body or fields.get("description")):
        raise Invalid("it is empty")
    description = " ".join(filter(None, [fields.get("description") or _first_line(body), fields.get("when-to-use")]))
    return Entry(
        place,
        path,
        path.resolve(),
        _name(path, place, fields.get("name", "")),
        shortened(description, MAX_DESCRIPTION).encode(errors="replace").decode(),
        shortened(fields.get("argument-hint", ""), MAX_NAME).encode(errors="replace").decode(),
        for_model=place.kind == "skill" and fields.get("disable-model-invocation", "").lower() not in _YES,
        for_user=fields.get("user-invocable", "").lower() not in _NO,
        body=body or description,
    )


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def _text(path: Path, place: Place) -> str:
    if leaves_repository(path, place):
        raise Invalid(LINK_LEAVES)
    if not os.path.isfile(path):
        raise Invalid("it is not a regular file, or its link leads nowhere")
    if place.repository and not is_own_markdown(path, place.repository):
        raise Invalid("it is a link to something other than Markdown")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Invalid(f"it is over {MAX_FILE_BYTES // 1000} KB")
        text = read_text(path).replace("\r", "\n")
    except OSError as error:
        raise Invalid(f"it cannot be read: {error.strerror}") from error
    if "\0" in text:
        raise Invalid("it is not text. Save it as UTF-8")
    return text


def _name(path: Path, place: Place, declared: str) -> str:
    if place.kind == "skill" and _NAME.fullmatch(declared):
        return declared
    parts = [path.parent.name] if place.kind == "skill" else path.relative_to(place.folder).with_suffix("").parts
    name = re.sub(r"[^\w:.]+", "-", ":".join(parts)).strip("-.")
    if not _NAME.fullmatch(name):
        raise Invalid(f"its name must have a letter or digit, and at most {MAX_NAME} characters")
    return name


def _first_line(body: str) -> str:
    return " ".join(body.partition("\n")[0].lstrip("#").split())
