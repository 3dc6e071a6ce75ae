"""A default must not be guessed, so a rule that needs an object's Namespace cannot decide without it.

The Namespace must be among the files or the facts. Nothing is derived from one that is malformed, has two definitions
or is changed by a kustomization that was not built. In `warn` or `off` this fails nothing, and every rule that needs
no Namespace still runs.
"""

from collections.abc import Iterator

from webhook.engine.model import BUILD_IT, Change, Doubt, Finding
from webhook.engine.rule import Rule, Stage
from webhook.engine.world import Gap, Why
from webhook.syntax.text import quote

_PATH = ("metadata", "namespace")


def _explain(change: Change, gap: Gap) -> Iterator[Finding]:
    name, kind = gap.missing.name, gap.missing.source.resource.kind
    named, doubts = f"{kind.lower()} {quote(name)}", {each.doubt: each for each in change.unknown if each.path == _PATH}
    if not name and Doubt.REWRITE in doubts:
        message, remedy = f"the namespace is unknown, since {doubts[Doubt.REWRITE].place()} sets it", BUILD_IT
    elif not name:
        message, remedy = "the object names no namespace", "set metadata.namespace, or pass -n NAME"
    elif gap.why is Why.NOT_GIVEN and Doubt.PLACEHOLDER in doubts:
        return
    elif gap.why is Why.NOT_GIVEN:
        message = f"{named} is not in the files"
        remedy = f"add its {kind} to them, or pass --facts with a file or folder that holds it"
    elif gap.why is Why.REWRITTEN:
        message, remedy = f"{named} is unknown, since {gap.place} changes it", BUILD_IT
    else:
        fault = "is malformed" if gap.why is Why.MALFORMED else "has two definitions"
        message, remedy = f"{named} {fault}", f"fix {gap.place} first"
    yield Finding(_PATH, name, message, remedy, error=gap.missing)


RULE = Rule(
    id="missing-namespace",
    summary="Says so when a rule needs a Namespace that is not known.",
    description=__doc__,
    stage=Stage.FILES,
    explain_gap=_explain,
)
