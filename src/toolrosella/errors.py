"""The failures that are ours to explain. Anything else that reaches the command line is a bug."""


class ToolRosellaError(Exception):
    """A job that failed, with its cause and what to do next."""

    exit_code = 1

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause} {self.next_step}".strip()


class UsageError(ToolRosellaError):
    """The command itself is wrong, so trying it again cannot help."""

    exit_code = 2
