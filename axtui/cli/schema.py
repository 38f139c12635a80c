"""`axtui schema`: the JSON Schema of the settings, for an editor to complete and check them with."""

import argparse
import json

from pydantic import TypeAdapter

from axtui.cli import SUBCOMMANDS
from axtui.config.datafile import Strict
from axtui.config.settings import Settings


def parser() -> argparse.ArgumentParser:
    return argparse.ArgumentParser(prog="axtui schema", description=SUBCOMMANDS["schema"])


def main(arguments: list[str]) -> int:
    parser().parse_args(arguments)
    # Only here, since it makes pydantic parse the source of every class.
    Strict.__pydantic_config__["use_attribute_docstrings"] = True
    schema = TypeAdapter(Settings).json_schema()
    schema["properties"]["$schema"] = {"type": "string"}
    print(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2))
    return 0
