"""Choosing paths by glob."""

from collections.abc import Callable, Sequence


def path_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Globs start at the folder, know `**` and `{a,b}`, match dot files, and cover all below a folder they name."""
    from wcmatch import glob

    patterns = [each.removeprefix("./").strip("/") + below for each in globs for below in ("", "/**")]
    patterns = ["**" if pattern in (".", "") else pattern for pattern in patterns]
    return glob.compile(patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE).match
