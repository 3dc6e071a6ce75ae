"""Commands and settings: the only place that wires things together."""
