"""Tests and snapshots. A change to one that exists changes the acceptance criteria; a new one does not."""

import re
from collections.abc import Iterator

from axtui.verify.findings import Finding
from axtui.verify.review import braced_tests, python_tests
from axtui.verify.review.files import File, is_snapshot, is_test, is_test_code, some

_SKIP = re.compile(
    r"\bmark\.(?:skip|xfail)\b|\bpytest\.(?:skip|xfail|exit)\(|\bSkipTest\b|\.skipTest\(|\bexpectedFailure\b"
    r"|@(?:unittest\.)?skip\b|\b__test__ *= *False"
    r"|\b(?:it|test|describe|suite|context|t|this)(?:\.\w+)?\.(?:skip|only|todo|failing|fails)\b"
    r"|(?<![\w.])(?:xit|xtest|xdescribe|fdescribe)\(|[{,] *(?:skip|only|todo) *: *(?:true|['\"])"
    r"|\b[tbf]\.Skip(?:f|Now)?\(|#\[ignore\b|@(?:Disabled|Ignore)\b"
)
# In the product's own code, only what can reach into a test run.
_SKIP_FROM_OUTSIDE = re.compile(r"\bpytest\.(?:skip|xfail|exit)\(|\braise (?:unittest\.)?SkipTest\b|#\[ignore\b")
_GUARDED = re.compile(r"(?m)^[ \t]*if\b.*[:{]\n.*")
_BUILD_CONSTRAINT = re.compile(r"(?m)^//(?:go:build| \+build).*")
_TEST_NAME = re.compile(
    r"""(?m)^\s*(?:async )?(?:def|func) ([Tt]est\w*)|\b(?:it|test)\(\s*["'`](.+?)["'`]|#\[(?:\w+::)?test\]\s*"""
    r"(?:async )?fn (\w+)"
)
_RUST_TESTS = re.compile(r"#\[(?:cfg\(test\)|test)\]")


def findings(file: File) -> Iterator[Finding]:
    change = file.change
    if is_snapshot(file.path):
        if change.old and not (file.readable and change.new and _only_appended(file)):
            yield Finding("snapshot", "snapshot rewritten" if change.new else "snapshot deleted", "approval")
        return
    if file.suffix == "rs" and not is_test(file.path):
        file = File(change, _inline_tests(file.old), _inline_tests(file.new), file.readable)
        if not (file.old or file.new):
            return
    elif not is_test(file.path):
        if file.suffix == "py" and (skip := file.gained(_SKIP_FROM_OUTSIDE)):
            yield Finding("test", f"skips tests from outside them ({skip.rstrip('(')})", "approval")
        return
    if problem := _new_skip(file) or _weakening(file):
        yield Finding("test", problem, "approval")
    old_names = set(_names(file.old))
    if added := [name for name in _names(file.new) if name not in old_names]:
        yield Finding("new_test", f"adds {some(added)}")


def _only_appended(file: File) -> bool:
    """Named snapshots may be joined by others. Any other file is one expectation."""
    return file.suffix in ("snap", "ambr") and "exports[" in file.old and file.new.startswith(file.old)


def _inline_tests(source: str) -> str:
    return source[start.start() :] if (start := _RUST_TESTS.search(source)) else ""


def _names(text: str) -> list[str]:
    return ["".join(groups) for groups in _TEST_NAME.findall(text)]


def _new_skip(file: File) -> str:
    """A skip under a condition is how a new test says where it applies. In an old test it is a change like any."""
    unguarded = File(file.change, _GUARDED.sub("", file.old), _GUARDED.sub("", file.new), True)
    if skip := unguarded.gained(_SKIP) or (file.old and file.gained(_BUILD_CONSTRAINT)):
        return f"test skipped ({skip.strip('({, ')})"
    return ""


def _weakening(file: File) -> str:
    change = file.change
    if change.new is None:
        if file.readable and not file.old.strip():
            return ""
        return "test file deleted" if is_test_code(file.path) else "test data deleted"
    if not file.readable or (change.old and change.old.is_link != change.new.is_link):
        return "test data changed" if change.old else ""
    if file.old == file.new:
        return ""
    still_there = set(_names(file.new))
    if gone := [name for name in _names(file.old) if name not in still_there]:
        return f"test deleted ({some(gone)})"
    if file.suffix == "py":
        return python_tests.weakening(file)
    if file.suffix in braced_tests.LANGUAGES:
        return braced_tests.weakening(file)
    return "test data changed" if change.old else ""
