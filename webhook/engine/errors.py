class InputError(Exception):
    """A setting or a file that cannot be used. Its message is one line that names the cause."""
