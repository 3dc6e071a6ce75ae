"""The CRDs take any string as a duration, but the operator cannot decode an object with one that Go does not accept.

| kind | fields under `spec` |
| --- | --- |
| ExternalSecret | `refreshInterval`, `syncWindows.windows[].duration` |
| PushSecret | `refreshInterval` |
| ClusterExternalSecret | `refreshTime`, and an ExternalSecret's fields in `externalSecretSpec` |
| ClusterPushSecret | `refreshTime`, `pushSecretSpec.refreshInterval` |
| SecretStore, ClusterSecretStore | `refreshInterval`, and for Vault `retrySettings.retryInterval` |

A duration is `0`, or numbers with the units `h`, `m`, `s`, `ms`, `us` and `ns`, such as `1h30m`. There is no unit for
days or weeks. A store's `refreshInterval` may also be an integer, in seconds, and is never negative.

A generated token that expires before it is refreshed gets a warning. That is so when `refreshInterval` is longer than
its life, and when it is never refreshed: with an interval of `0`, a `refreshPolicy` of `CreatedOnce` or `OnChange`, or
an immutable target.

| generator | its token lives |
| --- | --- |
| GithubAccessToken, GCRAccessToken, QuayAccessToken | 1 hour |
| CloudsmithAccessToken | about 90 minutes |
| ACRAccessToken | 3 hours at most |
| ECRAuthorizationToken | 12 hours |

Google's lives longer only where a workload identity federation's credentials ask for that, which this rule cannot see.
"""

import re
from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    EXTERNAL_SECRETS,
    PUSH_SECRETS,
    STORES,
)
from webhook.packs.external_secrets.specs import secret_spec
from webhook.syntax.durations import parse_duration
from webhook.syntax.text import count, quote

_MAX_RESPELLED = 32
_LONG_TERM = re.compile(r"([0-9]+(?:\.[0-9]+)?)(d|w)(?:ays?|eeks?)?")
_HOURS = {"d": 24, "w": 7 * 24}
# The other generators make what does not expire, or have its lifetime as a setting.
_TOKEN_MINUTES = {
    "ACRAccessToken": 3 * 60,
    "CloudsmithAccessToken": 90,
    "ECRAuthorizationToken": 12 * 60,
    "GCRAccessToken": 60,
    "GithubAccessToken": 60,
    "QuayAccessToken": 60,
}


def _check(change: Change, _: World) -> Iterator[Finding]:
    spec = secret_spec(change)
    if any(change.kind == store.kind for store in STORES):
        yield from _store(spec)
        return
    yield from _malformed(spec["refreshInterval"])
    if "dataFrom" in spec.mapping() or "selector" in spec.mapping():
        yield from _expiring_tokens(spec)
    for window in spec["syncWindows"]["windows"].items():
        yield from _malformed(window["duration"])
    if change.kind in (CLUSTER_EXTERNAL_SECRET.kind, CLUSTER_PUSH_SECRET.kind):
        yield from _malformed(Field(change.new)["spec"]["refreshTime"])


def _store(spec: Field) -> Iterator[Finding]:
    interval = spec["refreshInterval"]
    seconds = interval.value if type(interval.value) is int else parse_duration(interval.text())
    if seconds is None:
        yield from _malformed(interval)
    elif seconds < 0:
        yield interval.finding(f"{quote(interval.value)} is negative", "write 0 for the operator's default")
    if spec["provider"]["vault"].present:
        yield from _malformed(spec["retrySettings"]["retryInterval"])


def _expiring_tokens(spec: Field) -> Iterator[Finding]:
    sources = (spec["selector"], *(item["sourceRef"] for item in spec["dataFrom"].items()))
    kinds = _TOKEN_MINUTES.keys() & {source["generatorRef"]["kind"].text() for source in sources}
    if not kinds:
        return
    kind = min(sorted(kinds), key=_TOKEN_MINUTES.__getitem__)
    minutes, interval, policy = _TOKEN_MINUTES[kind], spec["refreshInterval"], spec["refreshPolicy"]
    number, unit = (minutes, "minute") if minutes % 60 else (minutes // 60, "hour")
    expiry = f"the token from {kind} expires within {count(number, unit)}"
    remedy = f'refresh it periodically, with a refreshInterval below "{number}{unit[0]}"'
    seconds = parse_duration(interval.text() or "1h")
    if (immutable := spec["target"]["immutable"]).flag():
        yield Finding(immutable.path, kind, f"{expiry}, and an immutable target takes no new one", "remove this", True)
    elif policy.text() in ("CreatedOnce", "OnChange"):
        yield Finding(policy.path, kind, f"{expiry}, and {quote(policy.value)} does not renew it", remedy, True)
    elif seconds is not None and not 0 < seconds <= minutes * 60:
        outcome = "renews it too late" if seconds > 0 else "does not renew it"
        yield Finding(interval.path, (kind, seconds), f"{expiry}, and {quote(interval.value)} {outcome}", remedy, True)


def _malformed(duration: Field) -> Iterator[Finding]:
    if duration.present and parse_duration(duration.text()) is None:
        meant = _respelled(duration.text())
        remedy = f"write {quote(meant)}" if meant else 'use the units h, m and s, as in "1h30m"'
        yield duration.finding(f"{quote(duration.value)} is not a Go duration", remedy)


def _respelled(text: str) -> str:
    """What was probably meant by days, weeks, spaces or a bare number of seconds."""
    if len(text) > _MAX_RESPELLED:
        return ""
    # "1M" may be a month, so that letter is not taken for minutes.
    plain = "".join(letter if letter == "M" else letter.lower() for letter in text if letter != " ")
    in_hours = _LONG_TERM.sub(lambda term: f"{float(term[1]) * _HOURS[term[2]]:f}h", plain)
    total = parse_duration(f"{plain}s" if plain.isdigit() else in_hours)
    if total is None or total < 0 or not total.is_integer():
        return ""
    minutes, seconds = divmod(int(total), 60)
    return "".join(f"{n}{unit}" for n, unit in zip((*divmod(minutes, 60), seconds), "hms", strict=True) if n) or "0s"


RULE = Rule(
    id="eso.durations",
    summary="Refuses durations that Go cannot parse, such as 1d, and warns when a token expires before its refresh.",
    description=__doc__,
    resources=(*EXTERNAL_SECRETS, *PUSH_SECRETS, *STORES),
    check=_check,
)
