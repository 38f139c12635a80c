"""A very small user directory."""

ROLES = ("admin", "member")
_USERS = ({"name": "ada", "role": "admin"}, {"name": "lin", "role": "member"})


def list_users(role=None):
    return [dict(user) for user in _USERS if role in (None, user["role"])]
