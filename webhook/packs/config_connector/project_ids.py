"""How Google Cloud names a project."""

import re

# Its number, its id, or its id within a domain.
PROJECT = re.compile(r"[0-9]+|(?:[a-z0-9.-]++:)?[a-z][a-z0-9-]{4,28}[a-z0-9]")
