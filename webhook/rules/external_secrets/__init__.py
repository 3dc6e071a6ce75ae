from webhook.core.rule import Pack


def pack(*, flood_gate: bool) -> Pack:
    return Pack(name="eso", title="External Secrets", hooks=(), rules=())
