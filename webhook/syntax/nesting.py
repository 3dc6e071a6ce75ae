"""The limit on how deeply an object may nest, the same for a request and for a file."""

import re

MAX_DEPTH = 256

_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_ESCAPE = re.compile(rb'\\[\\"]')
_AS_LISTS = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_QUOTES_AND_BRACKETS = bytes(set(range(256)) - set(b'"[]{}'))
_BRACKETS_AT_A_TIME = MAX_DEPTH // 2
# Each piece between escapes or quotes takes about 100 bytes to cut out and join. With more of them, walking is cheaper.
_MAX_PIECES = 1000


def may_nest_too_deeply(text: bytes) -> bool:
    """Clears most well-formed JSON, at less than half of the cost of `nests_too_deeply`."""
    if not _opens_many(text):
        return False
    unescaped, escapes = _ESCAPE.subn(b"", text, count=_MAX_PIECES)
    if escapes == _MAX_PIECES:
        return True
    marks = unescaped.translate(_AS_LISTS, _ALL_BUT_QUOTES_AND_BRACKETS).replace(b'""', b"")
    if marks.count(b'"') > _MAX_PIECES:
        return True
    # Most strings are empty by now. Of the others, every second piece between quotes is inside one.
    brackets = b"".join(marks.split(b'"')[::2])
    depth = 0
    for start in range(0, len(brackets), _BRACKETS_AT_A_TIME):
        opened = brackets.count(b"[", start, start + _BRACKETS_AT_A_TIME)
        if depth + opened > MAX_DEPTH:
            return True
        depth += opened - (_BRACKETS_AT_A_TIME - opened)
    return False


def _opens_many(text: bytes) -> bool:
    """More than `MAX_DEPTH` maps and lists. Unlike `count`, `replace` stops at the bound and skims over the rest."""
    without = text.replace(b"{", b"", MAX_DEPTH + 1).replace(b"[", b"", MAX_DEPTH + 1)
    return len(text) - len(without) > MAX_DEPTH


def nests_too_deeply(value: object) -> bool:
    """Whether decoded JSON has anything below `MAX_DEPTH` levels of maps and lists."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        members: list[object] = []
        for each in level:
            if type(each) is dict:
                members += each.values()
            elif type(each) is list:
                members += each
        if not members:
            return False
        level = members
    return True


def cut_below_the_limit(text: bytes) -> bytes:
    """JSON with null in place of each map or list that is too deep. It does not recurse, as a decoder would."""
    kept, depth, start = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in (b"[", b"{"):
            depth += 1
            if depth == MAX_DEPTH + 1:
                kept += [text[start : token.start()], b"null"]
        elif token[0] in (b"]", b"}"):
            depth -= 1
            if depth == MAX_DEPTH:
                start = token.end()
    return b"".join([*kept, text[start:]])
