from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Hints:
    """What a file leaves out. A hint never overrides what the file states."""

    observed_at: datetime | None = None
