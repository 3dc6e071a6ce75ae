"""A reference's `name` names a Kubernetes object. Given an email address or a cloud path, it waits for ever.

A `name` or `namespace` that no object can have is refused. Whether the object exists is not checked, since it may be
applied later.

IAM on the few kinds that the DCL controller serves, such as CloudFunctionsFunction, ignores `external` and looks for an
object without a name. That is refused too.

The Terraform controller puts an `external` into the resource's id as it is. So a node pool's `clusterRef` takes only a
bare name, and a key's `keyRingRef` only a path, whatever their descriptions say. Likewise, `projectRef` takes no
`projects/` on most Terraform kinds, although DCL and direct kinds take it. The other form gets a warning. So does a
bare name in an IAM `resourceRef` to something in a project, such as a topic or a service account, but not a bucket.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Rule
from webhook.engine.world import World
from webhook.packs.config_connector.catalog import BARE_NAME, Catalog, Kind
from webhook.packs.config_connector.rules import controllers
from webhook.packs.config_connector.rules.values import Paths, is_placeholder, refusal
from webhook.syntax.names import is_dns_label, is_dns_subdomain


def rule(catalog: Catalog) -> Rule:
    kinds = [kind for kind in catalog.kinds if kind.object_refs]
    references = {(kind.group, kind.kind): Paths(kind.object_refs) for kind in kinds}
    by_name_only = {kind.kind for kind in catalog.kinds if kind.iam_needs_name}
    # For IAM, `external` is imported into a Terraform provider that has no default project to complete a name with.
    by_path_only = {kind.kind for kind in catalog.kinds if _is_named_by_a_path(kind)}

    def check(change: Change, _: World) -> Iterator[Finding]:
        for path, reference in references[change.group, change.kind].find(change.new):
            if not isinstance(reference.value, dict):
                # Another version of the kind may have a plain value here.
                continue
            if not reference["external"].value:
                yield from _impossible_names(path, reference)
            elif path in (own := catalog[change]).externals:
                yield from _wrong_form(change, own, reference["external"], own.externals[path])
            elif own.engine == "iam" and (kind := reference["kind"].text()) in by_name_only:
                remedy = f"refer to the {kind} object by `name`"
                yield reference["external"].finding(f"IAM on {kind} ignores `external`", remedy)
            elif own.engine == "iam" and kind in by_path_only:
                yield from _wrong_form(change, own, reference["external"], "projects/PROJECT/.../NAME")

    return Rule(
        id="kcc.dead-reference",
        summary="Refuses a reference that can never resolve.",
        description=__doc__,
        resources=[kind.resource for kind in kinds],
        check=check,
    )


def _is_named_by_a_path(kind: Kind) -> bool:
    return bool(kind.short_names) and not kind.global_id and all("/" in form for form in kind.short_names)


def _wrong_form(change: Change, kind: Kind, external: Field, form: str) -> Iterator[Finding]:
    text = external.text()
    # A service perimeter takes `*` for every access level.
    if ("/" in text) == (form != BARE_NAME) or text == "*" or controllers.is_direct(change, kind):
        return
    if form == BARE_NAME:
        fault, remedy = "is a path, and this reference takes a bare name or id", "write only its last part"
    else:
        fault, remedy = "is a bare name, and this reference takes a path", f"write it as {form}"
    # A placeholder may stand for either form.
    if not is_placeholder(text):
        yield refusal(external, fault, remedy, advisory=True)


def _impossible_names(path: str, reference: Field) -> Iterator[Finding]:
    name, namespace = reference["name"], reference["namespace"]
    if not name.text():
        return
    if not is_dns_subdomain(name.text()):
        if "memberFrom." in path:
            remedy = "name the object, or write the identity in `member` in place of `memberFrom`"
        elif path.endswith(("secretKeyRef", "secretRef")):
            remedy = "give the object's metadata.name"
        else:
            remedy = "give the object's metadata.name, or name the cloud resource in `external`"
        yield refusal(name, "cannot be the name of a Kubernetes object", remedy)
    if namespace.text() and not is_dns_label(namespace.text()):
        yield refusal(namespace, "cannot be the name of a namespace", "name the namespace that the object is in")
