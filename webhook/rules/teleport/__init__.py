from webhook.core.rule import Pack


def pack() -> Pack:
    return Pack(name="teleport", title="Teleport", hooks=(), rules=())
