import pytest

from tests.packs.tailscale.objects import ingress, judge, proxy_group

RULE = "[tailscale.ingress-hosts]"
GROUP = {"proxy-group": "group"}
NOT_FULL = "is not the Ingress's full MagicDNS name, so the operator skips this rule and serves nothing"


def site(*hosts, tls="wiki", annotations=None, **spec):
    rules = [{"host": host, "http": {"paths": []}} for host in hosts]
    return ingress(annotations, rules=rules, tls=[{"hosts": [tls]}] if tls else None, **spec)


def said(obj, old=None):
    return judge.admit(obj, old=old, cluster=[proxy_group("ingress")])


@pytest.mark.parametrize(
    "obj",
    [
        site("wiki", None, ""),
        site(None, tls=None),
        site("wiki.a.ts.net", tls="wiki.a.ts.net"),
        site("wiki.a.ts.net", None, annotations=GROUP),
        site("wiki.a.ts.net", tls="wiki.example.com", annotations=GROUP),
        site("otter-web-ingress.a.ts.net", tls=None, annotations=GROUP),
        site("docs", ingressClassName="nginx"),
    ],
)
def test_rules_that_are_served(obj):
    assert said(obj) == []


@pytest.mark.parametrize(
    ("obj", "fault"),
    [
        (
            site("wiki", tls=None),
            '"wiki" is not named in spec.tls, so the operator skips this rule and serves nothing; '
            "remove the host, or name it in spec.tls[0].hosts too",
        ),
        (
            site("wiki.a.ts.net"),
            '"wiki.a.ts.net" is not the first TLS host, so the operator skips this rule and serves nothing; '
            'remove the host, or write "wiki"',
        ),
        *(
            (
                site(host, annotations=GROUP),
                f'"{host}" {NOT_FULL}; remove the host, or write it as "wiki.TAILNET.ts.net"',
            )
            for host in ("wiki", "docs.a.ts.net")
        ),
    ],
)
def test_an_ingress_that_serves_nothing_is_refused(obj, fault):
    assert said(obj) == [f"deny {RULE} spec.rules[0].host: {fault}"]


@pytest.mark.parametrize("obj", [site("docs", "wiki"), site("docs", defaultBackend={})])
def test_a_skipped_rule_beside_something_that_is_served_only_warns(obj):
    assert said(obj) == [
        f'warn {RULE} spec.rules[0].host: "docs" is not the first TLS host, so the operator skips this rule; '
        'remove the host, or write "wiki"'
    ]


def test_removing_the_last_served_rule_is_a_new_fault():
    assert [line[:4] for line in said(site("docs"), old=site("docs", "wiki"))] == ["deny"]
    assert said(site("docs"), old=site("docs")) == []


def test_what_cannot_be_proved_only_warns():
    assert said(site("wiki.example.com", annotations=GROUP)) == [
        f'warn {RULE} spec.rules[0].host: "wiki.example.com" is skipped unless it is in the tailnet\'s domain; '
        "remove the host, or write the full MagicDNS name"
    ]
    assert said(ingress(rules=[{}])) == [
        f"warn {RULE} spec.rules[0]: the operator fails on a rule with no http; add its paths, or remove it"
    ]
