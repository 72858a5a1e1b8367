#!/usr/bin/env python3
"""Holds xresolve's JSON to the schema that its `format` names.

    valid_json.py [--mutate] SCHEMA_FOLDER FILE...

The schemas allow keys of later releases. Here a key that they do not describe fails, and so does a number that
JavaScript would round. With --mutate, the schemas must also refuse each value changed or left out.
"""

import functools
import json
import sys
from pathlib import Path

import jsonschema

OPTIONAL_IN_INFO = {"release", "banner", "image", "build-id", "symbols", "symbol-table", "symbol-count", "code",
                    "dwarf", "btf-size", "config"}


def closed(schema):
    return {"additionalProperties": False, **schema} if "properties" in schema and "type" in schema else schema


@functools.cache
def validator(folder, name):
    path = Path(folder) / f"{name.removeprefix('xresolve-')}.schema.json"
    jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))
    return jsonschema.Draft202012Validator(json.loads(path.read_text(), object_hook=closed))


def exact_integer(text):
    assert abs(int(text)) < 2**53, f"JavaScript would round {text}"
    return int(text)


def documents(path):
    text = Path(path).read_bytes().decode("utf-8").strip()
    assert text, f"{path} is empty"
    while text:
        document, end = json.JSONDecoder(parse_int=exact_integer).raw_decode(text)
        yield document
        text = text[end:].lstrip()


def mutants(value, path=()):
    """Each with the path of what is wrong in it. No schema has a fraction."""
    yield path, 0.5
    if isinstance(value, list):
        for item in value:
            yield from ((where, [mutant]) for where, mutant in mutants(item, (*path, 0)))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from ((where, {**value, key: mutant}) for where, mutant in mutants(item, (*path, key)))
            if path != ("missing",) and (path or key not in OPTIONAL_IN_INFO):
                yield (*path, key, "left out"), {other: kept for other, kept in value.items() if other != key}


def main(arguments):
    mutate = arguments[0] == "--mutate"
    folder, *paths = arguments[mutate:]
    for path in paths:
        for document in documents(path):
            schema = validator(folder, document["format"])
            schema.validate(document)
            for where, mutant in dict(mutants(document) if mutate else ()).items():
                assert not schema.is_valid(mutant), f"{path}: the schema takes a fault at {where}"


if __name__ == "__main__":
    main(sys.argv[1:])
