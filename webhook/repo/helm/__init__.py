"""Renders a chart of the repository with the real Helm, whichever tool asks for it."""
