"""The library's errors that estimators word in their own way."""


class MissingValueError(ValueError):
    """The data holds NaN."""


class EmptyColumnError(ValueError):
    """A column has no value."""

    def __init__(self, message: str, column: int = 0) -> None:
        super().__init__(message)
        self.column = column
