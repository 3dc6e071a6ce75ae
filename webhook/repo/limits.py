"""How much input is read, and the error for a document that cannot be."""

from webhook.syntax.nesting import MAX_DEPTH

MIB = 1024 * 1024
# Admits every CRD of a large cluster as one List.
MAX_FILE_BYTES = 128 * MIB
# For a YAML document that is no List. The API server takes 3 MiB, and indentation and comments come on top.
MAX_DOCUMENT_LENGTH = 16 * MIB
# Aliases may add this much to a file, and `ALIAS_GROWTH` times the file's own length.
ALIAS_ALLOWANCE = 4 * MIB
ALIAS_GROWTH = 10
MAX_ERRORS_PER_FILE = 20
# In memory a value takes up to fifty times its text. These two keep any one file within 2 GB.
MAX_VALUES_PER_FILE = 10_000_000
MAX_OBJECTS_PER_FILE = 250_000

TOO_DEEP = f"maps and lists nest more than {MAX_DEPTH} levels deep"


class ParseError(Exception):
    """Its message never quotes the input, which may hold secrets. `line` counts from 0 at the start of the document."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line
