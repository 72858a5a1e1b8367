"""The values in a line of a trace."""

import re

Values = dict[str, object]


def value_of(text: str) -> object:
    if text.startswith("{"):
        return [value_of(item) for item in text[1:-1].split(",")]
    if text.startswith('"'):
        return text[1:-1]
    return int(text, 0) if re.fullmatch(r"-?\d+|0x\w+", text) else text


def values_in(row: str) -> Values:
    """The halves of a 64-bit integer are put together again, as a signed one."""
    values = {name: value_of(text) for name, text in re.findall(r'(\w+)=("[^"]*"|\S+)', row)}
    for name in [name.removesuffix("_lo") for name in values if name.endswith("_lo")]:
        low, high = values.pop(f"{name}_lo"), values.pop(f"{name}_hi")
        assert isinstance(low, int) and isinstance(high, int)
        values[name] = int.from_bytes((high << 32 | low).to_bytes(8, "big"), "big", signed=True)
    return values
