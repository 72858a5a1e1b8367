"""What a plain walk with libdw finds in a file, to draw samples from."""

from functools import cache
from pathlib import Path

from harness import BUILD, tool


@cache
def program() -> Path:
    tool("cc", "-O1", Path(__file__).with_suffix(".c"), "-ldw", "-o", BUILD / "list_dwarf")
    return BUILD / "list_dwarf"


def list_dwarf(what: str, path: Path) -> list[list[str]]:
    return [row.split() for row in tool(program(), what, path).splitlines()]
