"""Telling a Triton table's x columns from its providers, between which the file puts no mark."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from catalog.manifests.errors import InputError, quoted
from catalog.policies.vocabulary import DTYPE_SPELLINGS
from catalog.readers.common.quantities import UNIT_CHOICES, find_unit
from catalog.readers.common.tables import parameter_name

NO_VALUE = {"", "nan", "inf", "-inf", "none", "null", "n/a", "#n/a", "na", "-", "oom"}
_LIBRARIES = re.compile(
    r"triton|torch|cublas|cudnn|cutlass|rocblas|hipblas|liger|hugging ?face|flash|apex|xformers|naive|eager",
    re.IGNORECASE,
)
_X_NAMES = re.compile(
    r"[a-z]|(.*_)?(size|len|length|dim|ctx|batch|heads|tokens|dropout|eps|sparsity|density|scale)(_p)?|seqlen"
)
_QUANTITY_WORDS = set(
    "time times latency runtime duration elapsed execution speed throughput bandwidth performance memory peak "
    "mean median avg average min max total in value".split()
)
_LABELLED = re.compile(r"(.*?)\s*\(((?:[^()]|\([^()]*\))*)\)")


@dataclass
class Column:
    position: int
    header: str
    numbers: list[Decimal]
    texts: int = 0

    @cached_property
    def _parts(self) -> tuple[str, str | None]:
        match = _LABELLED.fullmatch(self.header)
        return (match[1], match[2]) if match and match[1] else (self.header, None)

    @property
    def label(self) -> str | None:
        """Newer versions put the plot's y label in parentheses after every provider."""
        return self._parts[1]

    @cached_property
    def _label_words(self) -> list[str]:
        return [
            word for word in re.findall(r"[^\s()\[\],]+", (self.label or "").lower()) if word not in _QUANTITY_WORDS
        ]

    @property
    def unit(self) -> str:
        return find_unit("".join(self._label_words)) or ""

    @property
    def is_marked(self) -> bool:
        return bool(self.unit) or (self.label is not None and not self._label_words)

    @property
    def name(self) -> str:
        return self._parts[0] if self.is_marked else self.header

    @property
    def names_a_quantity(self) -> bool:
        return all(word in _QUANTITY_WORDS or find_unit(word) for word in parameter_name(self.name).split("_"))

    @property
    def names_a_library(self) -> bool:
        return bool(_LIBRARIES.search(self.header))

    @property
    def names_an_x(self) -> bool:
        return bool(_X_NAMES.fullmatch(parameter_name(self.name)))

    @cached_property
    def decimals(self) -> int:
        return max((len(f"{number:f}".partition(".")[2].rstrip("0")) for number in self.numbers), default=0)


def split(columns: list[Column]) -> tuple[list[Column], list[Column]]:
    """The x columns and the providers."""
    providers: list[Column] = []
    marked = [column for column in columns if column.is_marked and not (column.names_an_x and not column.decimals)]
    for column in columns:
        if column in marked or _is_provider(column, columns, bool(providers), bool(marked)):
            providers.append(column)
    xs = [column for column in columns if column not in providers]
    if not xs or not providers:
        raise _ambiguous(columns[-1] if xs else columns[0])
    labels = {column.label for column in providers}
    for column in providers:
        label = column.label
        if label is None or column.is_marked or label.lower() in DTYPE_SPELLINGS:
            continue
        if len(labels) == 1 or re.search(r"[/%]|^[kmgt]i?b$", label, re.IGNORECASE):
            raise InputError(
                f"no unit is called {quoted(label)}; use {UNIT_CHOICES}, or drop the parentheses if it is no unit"
            )
    return xs, providers


def _is_provider(column: Column, columns: list[Column], follows_one: bool, others_are_marked: bool) -> bool:
    if column.texts > len(column.numbers) and not column.decimals and not column.names_a_library:
        return False
    if others_are_marked:
        if column.names_a_library or (follows_one and column.decimals and not column.names_an_x):
            raise _ambiguous(column)
        return False
    # X names are Python arguments, so a name such as "My kernel v2.1" is a provider's.
    if column.names_a_library or not column.numbers or not re.fullmatch(r"[\w ]+", column.name):
        return not (column.names_an_x and not column.decimals and column.numbers)
    if column.names_an_x and column.decimals <= 2:
        return False
    if not column.decimals:
        if follows_one or (column is not columns[0] and " " in column.header):
            raise _ambiguous(column)
        return False
    if column is columns[0] and not any(other.names_an_x for other in columns):
        return False
    # Round fractions before finer ones may be a setting, such as 0.25, as well as a measurement.
    is_round = column.decimals <= 2 < max(other.decimals for other in columns)
    if not follows_one and (
        is_round or (len(column.numbers) > 2 and len(set(column.numbers)) * 2 <= len(column.numbers))
    ):
        raise _ambiguous(column)
    return True


def _ambiguous(column: Column) -> InputError:
    return InputError(
        f"{quoted(column.header)} could be a parameter or a provider's results, and Triton puts no mark between them; "
        "write the unit after the name of every provider and of no parameter, as in Triton (ms)"
    )
