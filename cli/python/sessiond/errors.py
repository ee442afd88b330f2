"""What the client raises."""

from .results import Result


class Error(Exception):
    """A failed request. `code` is the API's, such as "not_found"."""

    def __init__(self, code: str, message: str, remedy: str = "") -> None:
        super().__init__(code, message, remedy)
        self.code = code
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return "; ".join(filter(None, [self.message, self.remedy]))


class CommandError(Error):
    """A command that had to succeed did not."""

    def __init__(self, what: str, result: Result) -> None:
        lines = [f"{what}: it exited with {result.exit_code}",
                 (result.stderr or result.stdout)[-4000:].rstrip(),
                 *result.notices, *map(str, result.refused)]
        super().__init__("command_failed", "\n".join(filter(None, lines)))
        self.result = result
