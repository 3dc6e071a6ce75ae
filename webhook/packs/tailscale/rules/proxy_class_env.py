"""Variables in `spec.statefulSet.pod.tailscaleContainer.env` override the operator's, and some stop the proxy booting.

A Connector's pod is configured by a file, and exits when one of these asks to configure it as well:

- `TS_AUDIENCE`, `TS_AUTHKEY`, `TS_AUTH_KEY`, `TS_CLIENT_ID`, `TS_CLIENT_SECRET`, `TS_EXTRA_ARGS`, `TS_HOSTNAME` or
  `TS_ID_TOKEN`, with a value;
- `TS_ACCEPT_DNS` or `TS_ROUTES`, even with none.

Any other name that starts with `TS_` gets a milder warning, as do `EXPERIMENTAL_TS_CONFIGFILE_PATH` and
`EXPERIMENTAL_ALLOW_PROXYING_CLUSTER_TRAFFIC_VIA_INGRESS`. Values are never shown, since they may be credentials.
"""

from collections.abc import Iterator

from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.tailscale.proxy_classes import pod_of
from webhook.packs.tailscale.resources import PROXY_CLASS
from webhook.syntax.text import quote

_CREDENTIALS = ("TS_AUDIENCE", "TS_AUTHKEY", "TS_AUTH_KEY", "TS_CLIENT_ID", "TS_CLIENT_SECRET", "TS_ID_TOKEN")
_FATAL = {
    **dict.fromkeys(_CREDENTIALS, "remove it, since each proxy is given an auth key of its own"),
    "TS_ACCEPT_DNS": "remove it",
    "TS_EXTRA_ARGS": "remove it",
    "TS_HOSTNAME": "set the Connector's spec.hostname instead",
    "TS_ROUTES": "set the Connector's spec.subnetRouter.advertiseRoutes instead",
}
_FATAL_EVEN_EMPTY = ("TS_ACCEPT_DNS", "TS_ROUTES")
_EXPERIMENTAL = ("EXPERIMENTAL_TS_CONFIGFILE_PATH", "EXPERIMENTAL_ALLOW_PROXYING_CLUSTER_TRAFFIC_VIA_INGRESS")


def _check(change: Change, _: World) -> Iterator[Finding]:
    for variable in pod_of(change.new)["tailscaleContainer"]["env"].items():
        name = variable["name"].text()
        has_value = variable["value"].value not in (None, "")
        if name in _FATAL and (has_value or name in _FATAL_EVEN_EMPTY):
            message = f"{quote(name)} stops the pod of any Connector that uses this class from booting"
            yield Finding(variable.path, (name, "fatal"), message, _FATAL[name])
        elif name.startswith("TS_") or name.upper() in _EXPERIMENTAL:
            message = f"{quote(name)} overrides a setting that belongs to the operator"
            yield Finding(variable.path, name, message, "remove it, or test it again with each operator upgrade")


RULE = Rule(
    id="tailscale.proxy-class-env",
    summary="Warns of Tailscale's own variables in a ProxyClass, above all those that stop a pod from booting.",
    description=__doc__,
    resources=(PROXY_CLASS,),
    mode=Mode.WARN,
    check=_check,
)
