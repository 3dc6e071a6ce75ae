import pytest

from webhook.engine.engine import Engine
from webhook.engine.errors import InputError
from webhook.engine.fields import Field
from webhook.engine.judging import MAX_FINDINGS_PER_RULE
from webhook.engine.model import Change, Edit, Finding, Resource
from webhook.engine.rule import Hook, Rule, RuleSet, Stage
from webhook.engine.world import StoredWorld

WIDGET = Resource("example.com", "v1", "Widget", "widgets")
NO_FACTS = StoredWorld([])


def no_bad_items(change, _):
    for item in Field(change.new)["spec"]["items"].items():
        if item.text().startswith("bad"):
            yield item.finding(f"{item.text()} is bad", "remove it")


def colour(change, _):
    if not Field(change.new)["spec"]["colour"].text():
        yield Edit(("spec", "colour"), "grey", "a test")
    if Field(change.new)["spec"]["refuse"].flag():
        yield Finding(("spec", "refuse"), True, "it asks to be refused", "do not ask")


def crash(change, _):
    raise KeyError(change.new)


def engine(*modes, **extra_checks):
    steps = {"items": {"check": no_bad_items}, "colour": {"default": colour}}
    steps |= {name: {"check": check} for name, check in extra_checks.items()}
    rules = [
        Rule(id=f"test.{name}", summary="", description="", resources=[WIDGET], **step) for name, step in steps.items()
    ]
    return Engine(
        [RuleSet(name="test", title="", hooks=(Hook(name="test", resources=[WIDGET]),), rules=tuple(rules))], modes
    )


def widget(**spec):
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": spec}


def said(verdict):
    return [("deny" if finding.denies else "warn", str(finding)) for finding in verdict.findings]


@pytest.mark.parametrize(("mode", "edits", "action"), [("enforce", 1, ["deny"]), ("warn", 1, ["warn"]), ("off", 0, [])])
def test_a_mode_decides_what_follows_from_a_rule(mode, edits, action):
    verdict = engine(f"test.*={mode}").judge(Change.of(widget(refuse=True)), NO_FACTS, frozenset({Stage.DEFAULT}))
    assert len(verdict.edits) == edits
    assert [each for each, _ in said(verdict)] == action


def test_a_denial_while_defaulting_also_lists_what_the_checks_find():
    assert said(
        engine().judge(Change.of(widget(refuse=True, items=["bad"])), NO_FACTS, frozenset({Stage.DEFAULT}))
    ) == [
        ("deny", "[test.colour] spec.refuse: it asks to be refused; do not ask"),
        ("deny", "[test.items] spec.items[0]: bad is bad; remove it"),
    ]


def test_an_update_is_denied_only_for_what_it_introduces():
    old = widget(items=["bad-1"])
    assert engine().judge(Change.of(widget(items=["good", "bad-1"]), old), NO_FACTS).allowed
    assert said(engine().judge(Change.of(widget(items=["bad-2", "bad-1"]), old), NO_FACTS)) == [
        ("deny", "[test.items] spec.items[0]: bad-2 is bad; remove it")
    ]


def test_old_findings_cannot_hide_a_new_one_behind_the_cap():
    old = [f"bad-{number}" for number in range(MAX_FINDINGS_PER_RULE + 5)]
    assert len(engine().judge(Change.of(widget(items=old)), NO_FACTS).findings) == MAX_FINDINGS_PER_RULE
    assert not engine().judge(Change.of(widget(items=[*old, "bad-new"]), widget(items=old)), NO_FACTS).allowed


def test_a_stored_object_is_assessed_whole_and_is_not_ready_even_in_warn_mode():
    [finding] = engine("test.items=warn").judge(Change.at_rest(widget(items=["bad"])), NO_FACTS).findings
    assert (finding.denies, finding.blocks_readiness) == (False, True)


def test_a_crash_denies_without_quoting_the_object_and_the_other_rules_still_run():
    assert [text for _, text in said(engine(crash=crash).judge(Change.of(widget(items=["bad"])), NO_FACTS))] == [
        "[test.items] spec.items[0]: bad is bad; remove it",
        "[test.crash] the rule failed with KeyError; this is a fault in Gatehouse: report it, "
        "and use --mode test.crash=off meanwhile",
    ]


def test_a_crash_traps_no_stored_object():
    assert engine(crash=crash).judge(Change.of(widget(colour="red"), widget()), NO_FACTS).allowed


def test_a_field_of_the_wrong_type_is_a_finding():
    assert said(engine().judge(Change.of(widget(items=[7])), NO_FACTS)) == [
        ("deny", "[test.items] spec.items[0]: must be a string, not 7; quote it")
    ]


def test_later_modes_override_earlier_ones():
    modes = engine("*=off", "test.items=warn").modes
    assert modes == {"test.items": "warn", "test.colour": "off"}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("test.item=off", 'mode "test.item=off" matches no rule; did you mean test.items?'),
        ("test.items=audit", 'mode "test.items=audit" is not RULE=enforce, RULE=warn or RULE=off'),
    ],
)
def test_a_mistyped_mode_is_refused(setting, message):
    with pytest.raises(InputError) as raised:
        engine(setting)
    assert str(raised.value) == message
