"""Runs inside gdb: prints the members of $STRUCTS as JSON, with bit offsets and widths."""

import json
import os

import gdb


def members(owner: gdb.Type, start: int) -> list[tuple[str, int, int, bool]]:
    """The last item says whether it is a scalar."""
    found = []
    for field in owner.fields():
        kind = field.type.strip_typedefs()
        is_aggregate = kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION, gdb.TYPE_CODE_ARRAY)
        if field.name:
            found.append((field.name, start + field.bitpos, field.bitsize or 8 * kind.sizeof, not is_aggregate))
        elif is_aggregate:
            found += members(kind, start + field.bitpos)
    return found


print(json.dumps({name: members(gdb.lookup_type(name), 0) for name in os.environ["STRUCTS"].split(",")}))
