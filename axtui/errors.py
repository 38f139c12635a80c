"""Failures that a user can act on. Their text is shown as it is, without a traceback."""


class AxtuiError(Exception):
    """Names the cause and, where there is one, the fix."""


class Invalid(AxtuiError):
    """The request can never succeed as given."""


class Conflict(AxtuiError):
    """The request clashes with the present state."""


class NotFound(AxtuiError):
    """The request names something that does not exist."""
