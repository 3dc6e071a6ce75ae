from webhook.core.rule import Pack


def pack(*, node_port_range: tuple[int, int] | None) -> Pack:
    return Pack(name="tailscale", title="Tailscale", hooks=(), rules=())
