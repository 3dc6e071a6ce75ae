"""A company's own rules are ValidatingAdmissionPolicies. The API server enforces them, and this evaluates them too.

It follows match constraints and conditions, selectors, variables, parameters, `namespaceObject`, `failurePolicy`, and
`Deny` or `Warn`. A policy with a syntax error is refused, even if no object meets it.

An expression that cannot be evaluated is reported as such. Under a binding that only warns, that is a warning. A policy
or a parameter that the files lack is unknown, unless they come from a snapshot or you pass `--complete`.
"""

from collections.abc import Callable

from webhook.engine.rule import Rule, Stage
from webhook.engine.world import Holdings
from webhook.packs.kubernetes.apiserver import ApiServer


def rule(api_server_of: Callable[[Holdings], ApiServer]) -> Rule:
    return Rule(
        id="policy",
        summary="Refuses an object that a ValidatingAdmissionPolicy would refuse.",
        description=__doc__,
        stage=Stage.API_SERVER,
        check=lambda change, world: world.derived(api_server_of).policies(change),
    )
