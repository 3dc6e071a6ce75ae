"""Where the serving certificate comes from, and how a self-managed one is rotated."""
