import pytest

from webhook.engine import registration
from webhook.engine.consistency import InconsistentPacks
from webhook.engine.engine import Engine
from webhook.engine.model import Change, Finding, Resource
from webhook.engine.rule import Hook, Rule, RuleSet
from webhook.engine.world import StoredWorld

WIDGET, GADGET = (Resource("example.com", "v1", kind, f"{kind.lower()}s") for kind in ("Widget", "Gadget"))


def rule(id_, resource=WIDGET, **fields):
    return Rule(
        **{"id": id_, "summary": "", "description": "", "resources": [resource], "check": lambda *_: ()} | fields
    )


def rule_set(name, *rules, resource=WIDGET, hook=None):
    return RuleSet(name=name, title="", hooks=(Hook(name=hook or name, resources=[resource]),), rules=rules)


@pytest.mark.parametrize(
    ("rule_sets", "fault"),
    [
        (
            [RuleSet(name="a", title="", hooks=tuple(Hook(name=name, resources=[WIDGET]) for name in "xy"), rules=())],
            "two hooks of one pack take Widget.example.com",
        ),
        ([rule_set("a"), rule_set("a", resource=GADGET, hook="b")], "two packs are named a"),
        ([rule_set("a"), rule_set("b", resource=GADGET, hook="a")], "two hooks are named a"),
        ([rule_set("a", rule("a.x"), rule("a.x"))], "two rules have the id a.x"),
        ([rule_set("a", rule("b.x"))], "the id b.x does not start with the name of its pack, a"),
        ([rule_set("a", rule("a.x", check=None))], "a.x has nothing to run"),
        (
            [rule_set("a", rule("a.x", GADGET)), rule_set("b", resource=GADGET)],
            "a.x judges a kind that no hook of its pack takes",
        ),
    ],
)
def test_packs_that_do_not_fit_together_are_refused(rule_sets, fault):
    with pytest.raises(InconsistentPacks) as raised:
        Engine(rule_sets)
    assert str(raised.value) == fault


@pytest.mark.parametrize(("modes", "sent"), [([], True), (["a.labels=off"], False)])
def test_a_hook_is_sent_the_updates_that_any_of_its_rules_reads(modes, sent):
    rules = rule_set("a", rule("a.spec"), rule("a.labels", reads=("metadata.labels",)))
    [webhook] = registration.webhooks(Engine([rules], modes), rules, mutating=False)
    assert ("object.?metadata.?labels != oldObject.?metadata.?labels" in str(webhook["matchConditions"])) is sent


def test_several_packs_judge_one_kind_each_under_its_own_hook():
    def complaining(id_):
        return rule(id_, check=lambda *_: [Finding(("spec",), None, f"{id_} objects", "mend it")])

    picky = Hook(name="b", resources=[WIDGET], concerns=lambda change: change.name == "picked")
    sets = [rule_set("a", complaining("a.x")), RuleSet(name="b", title="", hooks=(picky,), rules=(complaining("b.x"),))]
    engine = Engine(sets)

    def rules_heard(name):
        widget = {"apiVersion": WIDGET.api_version, "kind": "Widget", "metadata": {"name": name}}
        return [finding.rule for finding in engine.judge(Change.of(widget), StoredWorld([])).findings]

    assert (rules_heard("picked"), rules_heard("other")) == (["a.x", "b.x"], ["a.x"])
    assert [len(registration.webhooks(Engine(sets, ["b.*=off"]), each, mutating=False)) for each in sets] == [1, 0]
