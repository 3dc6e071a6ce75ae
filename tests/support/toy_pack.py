"""A whole pack in one file: Widgets have a size and a Box, and each gets a ConfigMap. A test puts it into packs/."""

from typing import Annotated

from webhook.controller.adapter import Adapter, Outcome, Provisioning
from webhook.engine.fields import Field
from webhook.engine.links import Link
from webhook.engine.model import Resource
from webhook.engine.rule import Hook, Rule, RuleSet
from webhook.engine.settings import Group, about
from webhook.packs.access import for_provisioning
from webhook.packs.pack import Pack

WIDGET = Resource("toys.example.com", "v1", "Widget", "widgets")
BOX = Resource("toys.example.com", "v1", "Box", "boxes")
CONFIG_MAP = Resource("", "v1", "ConfigMap", "configmaps")


class ToySettings(Group, frozen=True):
    heading = "Rules"

    largest_widget: Annotated[int, about("The size that no Widget may exceed.", "N")] = 10


def rule_set(settings):
    largest = settings[ToySettings].largest_widget

    def check(change, _):
        if (size := Field(change.new)["spec"]["size"]).integer() > largest:
            yield size.finding(f"{size.value} is too large", f"use at most {largest}")

    rule = Rule(id="toy.size", summary="Refuses a large Widget.", description="", resources=[WIDGET], check=check)
    return RuleSet(
        name="toy",
        title="Toys",
        hooks=(Hook(name="toys", resources=[WIDGET]),),
        rules=(rule,),
        links=lambda: [Link(WIDGET, "spec.box", BOX)],
    )


class WidgetProvisioner:
    namespace = ""

    async def provision(self, obj, children):
        name = obj["metadata"]["name"]
        await children.ensure(
            CONFIG_MAP, name, {"metadata": {"name": name}, "data": {"size": str(obj["spec"]["size"])}}
        )
        return Outcome(status={"configMap": name})

    async def clean_up(self, obj, children):
        await children.ensure(CONFIG_MAP, obj["metadata"]["name"], None)
        return Outcome()


WIDGETS = Adapter(
    name="widget",
    resource=WIDGET,
    provisioning=Provisioning(start=lambda _: WidgetProvisioner(), children=(CONFIG_MAP,)),
)
PACK = Pack(
    chart_switch="toys",
    rules=rule_set,
    rule_settings=(ToySettings,),
    adapters=(WIDGETS,),
    access=for_provisioning(WIDGETS),
)
