"""Settings, logs and the supervisor: the only place that wires a process together."""
