"""Public Python names that went away, or whose signature changed."""

import ast
from collections.abc import Iterator

from axtui.verify.findings import Finding
from axtui.verify.review.files import File, is_test, some
from axtui.verify.review.python_tests import Function, parse


def findings(file: File) -> Iterator[Finding]:
    private = any(part.startswith("_") and part != "__init__.py" for part in file.path.split("/"))
    if file.suffix not in ("py", "pyi") or file.change.old is None or private or is_test(file.path):
        return
    old, new = parse(file.old), parse(file.new)
    if not file.readable or (old and not new):
        yield Finding("api", "its public API could not be read")
    elif old and new:
        before, after = _public(old, file.name), _public(new, file.name)
        if removed := [name for name in before if name not in after]:
            yield Finding("api", f"public API removed: {some(removed)}")
        if changed := [name for name in before if after.get(name, before[name]) != before[name]]:
            yield Finding("api", f"public API changed: {some(changed)}")


def _public(module: ast.Module, file_name: str) -> dict[str, str]:
    names = dict(_members(module.body, ""))
    for statement in module.body:
        if isinstance(statement, ast.ImportFrom) and file_name == "__init__.py":
            names |= {name: "" for each in statement.names if not (name := each.asname or each.name).startswith("_")}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name("__all__")], ast.List(listed) | ast.Tuple(listed)):
                exported = {str(each.value): "" for each in listed if isinstance(each, ast.Constant)}
                return exported | {name: shape for name, shape in names.items() if name.split(".")[0] in exported}
    return names


def _members(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, str]]:
    for statement in body:
        if isinstance(statement, Function) and _is_public(statement.name):
            shape = [type(statement).__name__, *map(ast.unparse, filter(None, (statement.args, statement.returns)))]
            yield prefix + statement.name, " ".join(shape)
        elif isinstance(statement, ast.ClassDef) and _is_public(statement.name):
            yield prefix + statement.name, ", ".join(map(ast.unparse, statement.bases))
            yield from _members(statement.body, f"{prefix}{statement.name}.")
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                if isinstance(target, ast.Name) and not target.id.startswith("_"):
                    yield prefix + target.id, ""
        elif isinstance(statement, ast.If | ast.Try):
            yield from _members([] if "__name__" in ast.dump(statement)[:80] else statement.body, prefix)


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
