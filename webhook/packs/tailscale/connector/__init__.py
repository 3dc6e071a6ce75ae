"""Runs the proxies of Connectors, in the layout of Tailscale's own operator, for clusters without it."""
