from typing import Any

READERS: list[Any] = []
