"""Numbers and dates as spreadsheets respell them. Where one cell is ambiguous, the rest of its file decides."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property

from dateutil import parser as date_parser

from catalog.manifests.errors import InputError, quoted

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \xa0\u202f\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
_FRACTION = re.compile(r"[+-]?\d*([.,])\d+(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b", re.ASCII)


def looks_numeric(cell: str) -> bool:
    text = cell.replace("\u2212", "-")
    return len(text) < 400 and bool(_NUMBER.fullmatch(text.replace(",", ".")) or _GROUPED.fullmatch(text))


def unambiguous(number: float) -> str:
    """Text that reads as this number whatever else its file holds."""
    text = repr(number)
    return f"{text}0" if _EITHER.fullmatch(text) else text


class Spellings:
    def __init__(self, cells: Callable[[], Iterable[str]] = tuple) -> None:
        self._cells = cells
        self._moments: dict[str, datetime] = {}

    @cached_property
    def _clues(self) -> set[str]:
        clues = set()
        for cell in self._cells():
            if (fraction := _FRACTION.fullmatch(cell)) and not _EITHER.fullmatch(cell):
                clues.add(fraction[1])
            elif date := _DAY_AND_MONTH.match(cell):
                clues |= {order for order, part in (("day", date[1]), ("month", date[3])) if int(part) > 12}
        return clues

    def number(self, cell: str) -> Decimal:
        text = cell.replace("\u2212", "-")
        if _EITHER.fullmatch(text):
            text = self._decide_mark(text)
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or abs(Decimal(text)) > Decimal("1e300"):
            raise InputError(f"found {quoted(cell)}; write a finite number such as 0.53")
        return Decimal(text)

    def parameter(self, cell: str) -> int | float | bool | str:
        """1024.000000 and 1,024 are one size, and a spreadsheet's TRUE is Python's True."""
        if not looks_numeric(cell):
            return {"true": True, "false": False}.get(cell.lower(), cell)
        number = self.number(cell)
        return int(number) if number == number.to_integral_value() else float(number)

    def _decide_mark(self, text: str) -> str:
        mark, decimal_marks = text[-4], self._clues & {".", ","}
        if decimal_marks == {mark} or (mark == "." and not decimal_marks):
            return text
        if len(decimal_marks) == 1:
            return text.replace(mark, "")
        whole, fraction = text.replace(mark, ""), text.replace(mark, ".")
        raise InputError(f"{text} could be {whole} or {fraction}; write the number as {whole} or as {fraction}0")

    def moment(self, cell: str) -> datetime:
        """A time without a zone is UTC."""
        if cell not in self._moments:
            try:
                moment = self._parse_moment(cell)
                self._moments[cell] = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            except InputError:
                raise
            except (ValueError, ArithmeticError):
                raise InputError(f"found {quoted(cell)}; write a date such as 2026-03-05 08:38:15") from None
        return self._moments[cell]

    def _parse_moment(self, cell: str) -> datetime:
        if _ISO_MOMENT.fullmatch(cell):
            return datetime.fromisoformat(cell)
        day_first = False
        if (date := _DAY_AND_MONTH.match(cell)) and max(int(date[1]), int(date[3])) <= 12 and date[1] != date[3]:
            # Nobody writes month.day.year with dots.
            orders = {"day"} if date[2] == "." else self._clues & {"day", "month"}
            if len(orders) != 1:
                raise InputError(f"{quoted(cell)} could be day first or month first; write it as YYYY-MM-DD")
            day_first = orders == {"day"}
        # The parser fills gaps from its default, so two defaults give two answers exactly when a part is missing.
        first, second = (
            date_parser.parse(cell[:80], dayfirst=day_first, default=default, tzinfos=_only_stated_offsets)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
        )
        if first != second:
            raise ValueError(cell)
        return first


def _only_stated_offsets(zone: str | None, offset: int | None) -> int | None:
    if zone and offset is None:
        raise InputError(
            f"the time zone {zone} means different things in different places; write an offset like +01:00"
        )
    return offset
