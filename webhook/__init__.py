"""Gatehouse. These modules are internal: the public interface is the `gatehouse` command."""
