"""A call that cannot be made or did not succeed."""


class Failure(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def invalid(message: str) -> Failure:
    return Failure("InvalidArguments", message)
