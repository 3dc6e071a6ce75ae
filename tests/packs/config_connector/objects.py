from tests.support.judge import Judge
from tests.support.objects import ALLOWED, FOLDER, ORGANIZATION, POLICY, PROJECT, namespace
from webhook.engine.settings import Settings
from webhook.packs.config_connector.rules import rule_set

NAMESPACES = [
    namespace("shop", {PROJECT: "shop-prod"}),
    namespace("sandbox"),
    namespace("leased", {PROJECT: "shop-prod", POLICY: "resource"}),
    namespace("broken", {PROJECT: "shop-prod", POLICY: "Resource"}),
    namespace("torn", {FOLDER: "1", ORGANIZATION: ""}),
    namespace("fenced", {PROJECT: "shop-prod", ALLOWED: "shop-*, shared-net"}),
    namespace("misfenced", {PROJECT: "other-prod", ALLOWED: "shop-*"}),
]
RULES = rule_set(Settings())
judge = Judge(RULES, cluster=NAMESPACES)


def at(key):
    return f'metadata.annotations["{key}"]'
