"""What the command line asks of the client as it opens. Importing this does not import Textual."""

from msgspec import Struct


class Opening(Struct, frozen=True):
    prompt: str = ""
    notices: tuple[str, ...] = ()
    draft: str = ""
    session_to_open: str | None = None
    """One that the user has to decide about: empty for the picker, or the id of a session that is in use."""
