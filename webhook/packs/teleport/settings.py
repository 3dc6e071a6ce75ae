"""The settings of `gatehouse sync tokens`."""

from typing import Annotated

from webhook.engine.settings import REQUIRED, Group, about
from webhook.syntax.values import Interval


class TokenSyncSettings(Group, frozen=True):
    heading = "gatehouse sync tokens"

    tctl: Annotated[str, about("Your tctl: a path, or a name in the PATH.", "PROGRAM")] = "tctl"
    identity: Annotated[str, about("The identity file that tctl logs in with. Required.", "FILE"), REQUIRED] = ""
    auth_server: Annotated[str, about("Teleport's auth service or its proxy. Required.", "HOST:PORT"), REQUIRED] = ""
    tctl_timeout: Annotated[Interval, about("How long one run of tctl may take.", "DURATION")] = Interval(20)
