"""What the conversation is made of, apart from tool calls. An entry keeps source text and lists its blocks."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from axtui.messages import Level
from axtui.ui.render.blocks import GAP, GUTTER, PIECE, Block, Headline, Plain, Role, Words, each_line, plain
from axtui.ui.render.markdown import Document
from axtui.ui.render.outline import Listing, Outline

KeyLabel = Callable[[str], str]

INDENT: Words = (("text", GUTTER),)
_PROMPT_LINES = 20
_LEVELS: dict[Level, tuple[str, Role]] = {"info": ("·", "muted"), "warning": ("!", "warning"), "error": ("✗", "error")}


def sign(glyph: str, role: Role) -> Words:
    """A margin with a mark in it."""
    return ((role, f" {glyph} "),)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def more(what: str, keys: KeyLabel, margin: Words = INDENT) -> Block:
    key = keys("fold_toggle")
    return Plain(f"… {what} · {key or 'a click'} unfolds", "muted", margin, one_row=True)


def first_line(text: str) -> str:
    return next(each_line(text[:PIECE].lstrip()), "")


class Entry:
    version = 0
    """Changes whenever the blocks would."""
    unfolded: bool | None = None
    """Set by the user for this entry alone."""
    foldable = False
    is_prompt = False
    is_markdown = False

    def touch(self) -> None:
        self.version += 1

    def outline(self, unfolded: bool, keys: KeyLabel) -> Outline:
        return Listing(self.blocks(unfolded, keys))

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterable[Block]:
        raise NotImplementedError

    def texts(self) -> Iterable[str]:
        """What a search looks through."""
        raise NotImplementedError


class _Said(Entry):
    def __init__(self, text: str) -> None:
        self.text = text

    def texts(self) -> Iterable[str]:
        return (self.text,)


def user_words(text: str, glyph: str) -> Iterator[Block]:
    return plain(text or " ", "prompt", sign(glyph, "accent"), INDENT, "surface")


def _label(text: str, role: Role) -> Iterator[Block]:
    return plain(text, role, INDENT, INDENT, "surface")


class Prompt(_Said):
    is_prompt = True

    def __init__(self, text: str, attachments: Iterable[str] = (), correction: bool = False) -> None:
        super().__init__(text.strip("\r\n"))
        self._attachments = list(attachments)
        self._correction = correction
        self.foldable = len(self.text) > PIECE or self.text.count("\n") > _PROMPT_LINES

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterator[Block]:
        yield GAP
        shown = self.text
        if self.foldable and not unfolded:
            shown = "\n".join(islice(each_line(shown[: PIECE // 2]), _PROMPT_LINES))
        yield from user_words(shown, "↳" if self._correction else "›")
        if shown is not self.text:
            yield more(f"{counted(len(self.text), 'character')} in all", keys)
        for name in self._attachments:
            yield from _label(f"+ {name}", "muted")
        if self._correction:
            yield from _label("correction · applied", "success")


class Correction(_Said):
    """One that is not in the history: still pending, or rejected."""

    def __init__(self, text: str, rejected_because: str | None = None) -> None:
        super().__init__(text.strip())
        self._rejected_because = rejected_because
        self._short = "\n".join(islice(each_line(self.text[:400]), 4))
        self.foldable = self._short != self.text
        self.waiting_for: str | None = None

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterator[Block]:
        yield GAP
        # Kept short, so that a long one does not push the work it waits for off the screen.
        yield from user_words(f"{self._short} …" if self.foldable and not unfolded else self.text, "↳")
        if self._rejected_because is not None:
            yield from _label(f"correction · rejected: {self._rejected_because}", "error")
            return
        status = "correction · accepted"
        if self.waiting_for:
            key = keys("steer_hurry")
            status += f" · waiting for {self.waiting_for}" + (f" · {key} hurries" if key else "")
        yield from _label(status, "warning")


class Remark(_Said):
    """A note, a notice, or the mark on an answer that ended early."""

    def __init__(self, text: str, level: Level = "info", attached: bool = False) -> None:
        super().__init__(text)
        self._glyph, self._role = _LEVELS[level]
        self._attached = attached

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterator[Block]:
        if self._attached:
            yield from plain(f"└ {self.text}", self._role, INDENT, INDENT)
        else:
            yield GAP
            yield from plain(self.text, self._role, sign(self._glyph, self._role), INDENT)


class Aside(_Said):
    """What axtui told the model in its own voice."""

    foldable = True

    def blocks(self, unfolded: bool, keys: KeyLabel) -> Iterator[Block]:
        yield GAP
        if unfolded:
            yield from plain(f"axtui: {self.text}", "muted", sign("▾", "muted"), INDENT)
        else:
            yield Plain(f"axtui: {first_line(self.text)}", "muted", sign("▸", "muted"), one_row=True)


class Answer(Entry):
    """The model's Markdown, which may be streaming."""

    is_markdown = True

    def __init__(self, message_id: str) -> None:
        self.message_id = message_id
        self.finished = False
        self._chunks: list[str] = []
        self._live: Document | None = None

    @property
    def text(self) -> str:
        if len(self._chunks) != 1:
            self._chunks = ["".join(self._chunks)]
        return self._chunks[0]

    def extend(self, text: str) -> None:
        if self.finished:  # a server may go back to a part after it began another
            self.finished, self._live = False, None
        self._chunks.append(text)
        self.touch()

    def finish(self, text: str) -> None:
        if self.finished and text == self.text:
            return
        if self.finished or not text.startswith(self.text):
            self._live = None
        self._chunks, self.finished = [text], True
        self.touch()

    def texts(self) -> Iterable[str]:
        return (self.text,)

    def outline(self, unfolded: bool, keys: KeyLabel) -> Outline:
        document = self._document() if self._live is None else self._live
        self._live = None if self.finished else document
        return document.update(self.text, self.finished)

    def _document(self) -> Document:
        return Document([GAP])


class Thought(Answer):
    foldable = True

    def outline(self, unfolded: bool, keys: KeyLabel) -> Outline:
        if unfolded or not self.finished:
            return super().outline(unfolded, keys)
        self._live = None
        gist = first_line(self.text).strip("*# ")
        return Listing([GAP, Headline(gist, sign("▸", "muted"), (("muted", "Reasoning ·"),), role="muted")])

    def _document(self) -> Document:
        return Document([GAP, Headline("", sign("▾", "muted"), (("muted", "Reasoning"),))], "muted", " ┊ ")
