class InputError(ValueError):
    """Input that cannot be taken. The message says what is wrong and how to mend it."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def at(self, outer_place: str) -> "InputError":
        return InputError(self.message, ", ".join(filter(None, [outer_place, self.place])))

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class RepeatedKey:
    """Stands in for the value of a key given twice, so that only the manifest holding it is refused."""


def quoted(value: object) -> str:
    """A value as an error message shows it: short, and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
