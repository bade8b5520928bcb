"""Whether a licence lets this site show an implementation's source."""

import re

PERMISSIVE = ("MIT", "BSD-2-Clause", "BSD-3-Clause", "Apache-2.0", "ISC", "0BSD", "CC0-1.0", "CC-BY-4.0", "Unlicense")
_REDISTRIBUTABLE = {name.lower() for name in PERMISSIVE} | {"mpl-2.0", "zlib", "bsl-1.0"}


def allows_display(expression: str) -> bool:
    """Every licence that an SPDX expression names must allow it, which errs on the side of showing less."""
    names = set(re.findall(r"[^\s()]+", expression.lower())) - {"and", "or"}
    return bool(names) and names <= _REDISTRIBUTABLE
