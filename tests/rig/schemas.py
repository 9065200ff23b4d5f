"""Holds what the program prints to the schemas that it ships."""
import functools
import json
from pathlib import Path
from typing import Any

import jsonschema

SCHEMAS = Path(__file__).resolve().parents[2] / "schemas"


def closed(schema: Any) -> Any:
    """The same schema, refusing members that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    refusal = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return refusal | {key: closed(value) for key, value in schema.items()}


@functools.cache
def validator(name: str) -> Any:
    schema = json.loads((SCHEMAS / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(closed(schema) if name == "snapshot" else schema)


def faults(name: str, document: Any) -> list[str]:
    return [f"{error.json_path}: {error.message[:200]}"
            for error in validator(name).iter_errors(document)]
