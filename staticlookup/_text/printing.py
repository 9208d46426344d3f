"""Users' and tables' text on its way to a terminal, which it must not steer."""

_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}
_ESCAPES_IN_LINES = {code: escape for code, escape in _ESCAPES.items() if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """With each control character written out, as `\\x1b`."""
    return text.translate(_ESCAPES)


def printable_lines(text: str) -> str:
    """The same, but line breaks and tabs stay."""
    return text.replace("\r\n", "\n").translate(_ESCAPES_IN_LINES)
