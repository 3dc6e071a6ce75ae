"""Why a text is no template, and why a template gives no output."""


class TemplateSyntaxError(ValueError):
    """A template may hold a secret, and one with "{{" in it reads as an action.

    So the reason and the remedy show only a keyword, one character or the name of a key. The reason is a clause, such
    as `"if" is not closed`. `word` is the name that it leaves out, which tells one such fault from another.
    """

    def __init__(self, position: int, reason: str, remedy: str, word: str = "") -> None:
        super().__init__(reason)
        self.position = position
        self.reason = reason
        self.remedy = remedy
        self.word = word


class RunError(Exception):
    """The evaluator knows only a part of Go's functions and their arguments, so Go itself might have gone on."""

    position = 0


class MissingKey(RunError):
    """Go fails here too."""


class UnknownFunction(RunError):
    """The message leaves out the name, which may be a password that was written between braces."""

    def __init__(self, name: str) -> None:
        super().__init__("this function is not supported")
        self.name = name


def line_and_column(text: str, position: int) -> tuple[int, int]:
    """Both count from 1."""
    return text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
