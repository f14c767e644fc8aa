"""A call that cannot be made or did not succeed."""


class Fault(Exception):
    """A request that cannot be served. The message tells the caller how to mend it."""

    def __init__(self, message: str, kind: str = "InvalidArguments") -> None:
        super().__init__(message)
        self.kind = kind


class Failure(Fault):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message, kind)


def invalid(message: str) -> Failure:
    return Failure("InvalidArguments", message)
