"""An operation is one function. Its route, its request model, its OpenAPI entry and its SDK method follow from it."""

import inspect
import re
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Literal, ParamSpec, TypeVar

from msgspec import Struct

from axtui.errors import AxtuiError, Conflict, Invalid, NotFound

if TYPE_CHECKING:
    from pydantic import BaseModel

    from axtui.server.project import Project

P = ParamSpec("P")
R = TypeVar("R")
Method = Literal["GET", "POST"]
Function = Callable[Concatenate["Project", P], Coroutine[Any, Any, R]]

ERROR_STATUSES: dict[type[AxtuiError], int] = {Invalid: 400, NotFound: 404, Conflict: 409}
MAX_BODY_BYTES = 2 << 20


class Failure(Struct):
    error: str


def wire_name(name: str) -> str:
    """`client_id` is clientID, and `expected_generation` is expectedGeneration."""
    return re.sub("_(id$|.)", lambda found: found[1].upper(), name)


class Operation(Generic[P, R]):
    """Parameters that the path does not name go in the query of a GET, or the JSON body of a POST."""

    def __init__(self, method: Method, path: str, function: Function[P, R]) -> None:
        self.method, self.path, self.function = method, path, function
        signature = inspect.signature(function)
        self.signature = signature.replace(parameters=list(signature.parameters.values())[1:])
        self.in_path = [name for name in self.signature.parameters if f"{{{wire_name(name)}}}" in path]
        self.returns = signature.return_annotation

    @cached_property
    def model(self) -> "type[BaseModel]":
        """Of the parameters outside the path."""
        from pydantic import ConfigDict, create_model

        fields: dict[str, Any] = {
            name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in self.signature.parameters.items()
            if name not in self.in_path
        }
        config = ConfigDict(extra="forbid", alias_generator=wire_name)
        return create_model(self.function.__name__, __config__=config, **fields)

    def split(self, *arguments: Any, **keywords: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """A Python call as its path parameters and its other values, under their wire names."""
        given = self.signature.bind(*arguments, **keywords).arguments
        in_path = {wire_name(name): given.pop(name) for name in self.in_path}
        return in_path, {wire_name(name): value for name, value in given.items() if value is not None}

    async def run(self, project: "Project", in_path: dict[str, str], values: dict[str, Any] | str) -> R:
        """`values` as text is a JSON body."""
        from pydantic import ValidationError

        try:
            if isinstance(values, str):
                checked = self.model.model_validate_json(values, strict=True)
            else:
                checked = self.model.model_validate(values)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}" for each in error.errors()[:5]]
            raise Invalid("; ".join(problems)) from None
        function: Callable[..., Coroutine[Any, Any, R]] = self.function
        return await function(project, **{name: in_path[wire_name(name)] for name in self.in_path}, **dict(checked))


def operation(method: Method, path: str) -> Callable[[Function[P, R]], Operation[P, R]]:
    return lambda function: Operation(method, path, function)
