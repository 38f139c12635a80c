"""Secrets, wider permissions, new dependencies, migrations, and files that nobody wrote."""

import re
from collections.abc import Iterator
from typing import Any

from axtui.permissions.places import is_env_file
from axtui.verify.findings import Finding
from axtui.verify.review.configuration import table, toml
from axtui.verify.review.files import File, is_installed, some
from axtui.verify.scripts import json_object

LARGE_BYTES = 2**20

_SECRETS = {
    "a private key": re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+[\w+/:-]{10}"),
    "an AWS access key": re.compile(r"A[KS]IA(?![A-Z0-9]*EXAMPLE)[A-Z0-9]{16}\b"),
    "a GitHub token": re.compile(r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50}"),
    "a Slack token": re.compile(r"xox[abprs]-\d+-[\w-]{20}"),
    "an API key": re.compile(r"sk[-_](?<!\wsk.)(?=[\w-]*\d)(?=[\w-]*[A-Z])[\w-]{32,}|AIza[\w-]{35}"),
}
_SECRET_SETTING = re.compile(r"(?m)^(?:export )?\w*(?:KEY|TOKEN|SECRET|PASSWORD)\w*=['\"]?[^\s'\"$]{12,}")
_WIDENED = re.compile(
    r"chmod (?:-R )?(?:0?777|[ao]\+r?w|u\+s)|0o777|permissions: *write-all|(?:contents|id-token|packages): *write"
    r"|pull_request_target|privileged: *true|--privileged|NOPASSWD|\"(?:Action|Principal)\": *\"\*\"|0\.0\.0\.0/0"
    r"|verify *= *False|InsecureSkipVerify: *true|rejectUnauthorized: *false"
)
_SUPPRESSION = re.compile(r"# ?(?:type: ?ignore|noqa)|@ts-(?:ignore|expect-error)|eslint-disable|//nolint|#\[allow\(")
_MIGRATION = re.compile(r"(?:^|/)(?:migrations?|migrate|alembic/versions)/(?!__init__)")
_DESTRUCTIVE = re.compile(r"(?i)\bdrop[ _](?:table|column)|\btruncate\b|RemoveField|DeleteModel")
_GENERATED_NAME = re.compile(
    r"\.(?:min\.(?:js|css)|[cj]ss?\.map|pb\.go|pyc|o|so|class|whl)$|_pb2\.py$|^(?:dist|build)/"
)
_GENERATED_HEADER = re.compile(r"@generated|DO NOT EDIT|(?i:auto-?generated)")


def findings(file: File) -> Iterator[Finding]:
    old, new = file.change.old, file.change.new
    if _MIGRATION.search(file.path) and not is_installed(file.path):
        yield Finding(
            "migration", f"migration {file.change.kind}" + ", which drops data" * bool(file.gained(_DESTRUCTIVE))
        )
    if new is None:
        return
    for what, pattern in _SECRETS.items():
        if file.gained(pattern):
            yield Finding("secret", f"holds what looks like {what}", "rework")
    if is_env_file(file.name) and file.gained(_SECRET_SETTING):
        yield Finding("secret", "holds a secret, and is not ignored", "rework")
    if widened := file.suffix not in ("md", "rst", "txt") and file.gained(_WIDENED):
        yield Finding("permissions", f"widens permissions ({widened})")
    elif old and new.is_executable and not old.is_executable:
        yield Finding("permissions", "became executable")
    if marker := file.suffix != "md" and file.gained(_SUPPRESSION):
        yield Finding("suppression", f"silences a check ({marker.rstrip('(')})")
    if added := sorted(_dependencies(file.name, file.new) - _dependencies(file.name, file.old)):
        yield Finding("dependency", f"depends on {some(added)}")
    if "lock" in file.name:
        return
    if new.size > LARGE_BYTES:
        yield Finding("generated", f"very large ({new.size / 2**20:.1f} MB)")
    elif is_installed(file.path) or _GENERATED_NAME.search(file.path) or _GENERATED_HEADER.search(file.new[:300]):
        yield Finding("generated", "looks generated")


def _dependencies(name: str, text: str) -> set[str]:
    if name == "package.json":
        return _keys_under(json_object(text))
    if name == "Cargo.toml":
        return _keys_under(toml(text))
    if name == "go.mod":
        return set(re.findall(r"(?m)^(?:require)?\s+([\w./-]+) v\S+ *$", text))
    if name == "pyproject.toml":
        document = toml(text)
        groups = [*table(document, "project", "optional-dependencies").values()]
        groups += [*table(document, "dependency-groups").values(), table(document, "project").get("dependencies")]
        listed = "\n".join(str(each) for group in groups if isinstance(group, list) for each in group)
        return _requirements(listed) | _keys_under(table(document, "tool", "poetry"))
    return _requirements(text) if re.fullmatch(r"requirements.*\.(?:txt|in)", name) else set()


def _requirements(text: str) -> set[str]:
    return {name.lower() for name in re.findall(r"(?m)^[A-Za-z0-9][\w.-]*", text)}


def _keys_under(document: dict[str, Any]) -> set[str]:
    tables = {key: value for key, value in document.items() if isinstance(value, dict)}
    return {
        name
        for key, value in tables.items()
        for name in (value if key.lower().endswith("dependencies") else _keys_under(value))
    }
