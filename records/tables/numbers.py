"""Numbers as people type them: decimal commas, grouped thousands, padding, words for "missing"."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", ".", "-")

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$|^[-+]?(nan|inf|infinity)$"
_MISSING = f"^({'|'.join(map(re.escape, MISSING))})$"
_SPACERS = " '\u2019\u00a0\u202f"


class NotANumberError(Exception):
    """A cell that cannot be read, in the row ``row`` (from 0)."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def decimal_pattern(mark: str) -> str:
    """Return a pattern that finds ``mark`` where it cannot be grouping thousands."""
    return rf"[{mark}](\d\d?(\D|$)|\d{{4}}|\d+e)|(\d{{4}}|(^|\D)0?)[{mark}]\d"


def tidy_numbers(cells: Mapping[str, Any], usual_mark: str | None) -> dict[str, Any]:
    """Convert Arrow columns of text to numbers.

    A column's cells decide its decimal mark, or else the other columns' do. If all are like 1,234
    or 1.234, it is ``usual_mark``, and without one they are refused.
    """
    import pyarrow.compute as pc  # Takes 50 ms, which clean files need not pay.

    # One chunk each: indices_nonzero crashes on a column of none.
    texts = {
        name: pc.utf8_lower(pc.utf8_trim_whitespace(column.combine_chunks()))
        for name, column in cells.items()
    }
    own = {n: [m for m in ".," if _any_match(t, decimal_pattern(m))] for n, t in texts.items()}
    shared = sorted({mark for marks in own.values() for mark in marks}, reverse=True)
    numbers = {}
    for name, text in texts.items():
        plain = pc.replace_substring(pc.replace_substring_regex(text, _MISSING, "nan"), "−", "-")
        plain = _with_decimal_point(plain, own[name] or shared, usual_mark)
        wrong = pc.indices_nonzero(pc.invert(pc.match_substring_regex(plain, _NUMBER)))
        if len(wrong):
            row = wrong[0].as_py()
            raise NotANumberError(row, _why_not(name, cells[name][row].as_py()))
        numbers[name] = pa.chunked_array([plain.cast(pa.float64())])
    return numbers


def split_points(name: str, column: Any, parts: Sequence[str]) -> dict[str, Any]:
    """Convert an Arrow column of cells like ``(0.5, nan)`` to a column for each part."""
    import pyarrow.compute as pc

    text = pc.utf8_lower(pc.utf8_trim(column.combine_chunks(), "()[] "))
    text = pc.replace_substring_regex(text, _MISSING, ", ".join(["nan"] * len(parts)))
    found = pc.extract_regex(text, "^" + r"[,\s]+".join(rf"(?P<{p}>[^,\s]+)" for p in parts) + "$")
    if found.null_count:
        row = pc.indices_nonzero(pc.is_null(found))[0].as_py()
        raise NotANumberError(row, f"{name} is not a point of {len(parts)} numbers")
    cells = {part: pa.chunked_array([found.field(part)]) for part in parts}
    try:
        return {part: cell.cast(pa.float64()) for part, cell in cells.items()}
    except pa.ArrowInvalid:
        return tidy_numbers(cells, ".")


def _any_match(text: Any, pattern: str) -> bool:
    import pyarrow.compute as pc

    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _with_decimal_point(text: Any, marks: list[str], usual_mark: str | None) -> Any:
    """Rewrite the cells whose meaning is certain, and leave the others unreadable."""
    import pyarrow.compute as pc

    groupers = _SPACERS + ({".": ",", ",": "."}[marks[0]] if len(marks) == 1 else "")
    if _any_match(text, f"[{groupers}]"):
        is_grouped = pc.match_substring_regex(text, rf"^[-+]?\d{{1,3}}([{groupers}]\d{{3}})+(\D|$)")
        text = pc.if_else(is_grouped, pc.replace_substring_regex(text, f"[{groupers}]", ""), text)
    mark = marks[0] if marks else usual_mark
    if mark != ".":
        text = pc.replace_substring(text, ".", "?")
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def _why_not(name: str, cell: str) -> str:
    if re.fullmatch(r"\s*[-+]?\d+([.,]\d+)+\s*", cell):
        return (
            f"{name} is {cell[:40]!r}, and the file leaves open which mark is the decimal one. "
            "Use one decimal mark throughout, and no thousands separators."
        )
    return f"{name} is {cell[:40]!r}, which is not a number"
