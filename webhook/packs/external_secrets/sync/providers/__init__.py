"""One module for each provider. Each has `connect`, which gives a `Provider` for the length of one pass."""
