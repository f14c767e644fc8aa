"""A call that cannot be made or did not succeed."""

from ..faults import Fault


class Failure(Fault):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message, kind)


def invalid(message: str) -> Failure:
    return Failure("InvalidArguments", message)
