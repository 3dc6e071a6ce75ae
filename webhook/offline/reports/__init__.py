"""What the commands on files print, one module a format."""
