"""Why a text is no template."""


class TemplateSyntaxError(ValueError):
    """A template may hold a secret, so the reason and the remedy show one token at most, and never a string or text.

    The reason is a clause, such as `the variable "$x" is not declared`.
    """

    def __init__(self, position: int, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.position = position
        self.reason = reason
        self.remedy = remedy


def line_and_column(text: str, position: int) -> tuple[int, int]:
    """Both count from 1."""
    return text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
