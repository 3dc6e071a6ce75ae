"""Development tools. None of this is in the installed package."""
