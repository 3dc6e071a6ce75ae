"""Says in a sentence why a value fails one of OpenAPI's keywords."""

from collections.abc import Sized
from difflib import get_close_matches
from typing import Any, NamedTuple

from jsonschema_rs import ValidationError

from webhook.engine.model import Finding, Object, Path
from webhook.packs.kubernetes.apiserver import formats
from webhook.packs.kubernetes.apiserver.wording import field_with_value
from webhook.syntax.text import count, either, quote

_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "object": "a map",
    "array": "a list",
}
_UNITS = {"Length": "character", "Items": "item", "Properties": "field"}
_MAX_CHOICES = 12


class _Verbs(NamedTuple):
    be: str
    have: str
    match: str


_AFTER_MUST, _AFTER_THAT = _Verbs("be", "have", "match"), _Verbs("is", "has", "matches")
_NEGATED = {_AFTER_MUST: _Verbs("not be", "not have", "not match"), _AFTER_THAT: _Verbs("is not", "lacks", "fails")}


def complaint(path: Path, keyword: str, schema: Object, error: ValidationError) -> Finding:
    value: Any = error.instance
    if keyword == "required":
        name = error.kind.as_dict()["property"]
        return Finding((*path, name), None, f"{quote(name)} is required", "add it")
    if keyword in ("oneOf", "anyOf", "not"):
        return _combination(path, keyword, schema, value)
    message, remedy = _wording(quote(value), keyword, schema, value)
    # A finding whose value holds a placeholder is dropped. No placeholder inside changes a type or a length.
    return Finding(path, len(value) if isinstance(value, dict | list) else value, message, remedy)


def _wording(subject: str, keyword: str, schema: Object, value: Any) -> tuple[str, str]:
    wanted = schema[keyword]
    if keyword == "type":
        expected = either([_TYPES[each] for each in wanted if each in _TYPES])
        if "string" in wanted and isinstance(value, int | float):
            return f"must be {expected}, not {subject}", "quote it"
        return f"must be {expected}, not {subject}", "remove it" if value is None else f"write it as {expected}"
    if keyword == "enum":
        return f"{quote(value)} is not allowed", f"use {_choices(wanted, value)}"
    if keyword == "goPattern":
        return f"{subject} does not match the pattern {quote(wanted)}", "write a value that does"
    if keyword == "format":
        return f"{subject} does not have the format {quote(wanted)}", formats.remedy(wanted)
    if keyword == "multipleOf":
        return f"{subject} is not a multiple of {wanted}", "use one"
    if unit := _UNITS.get(keyword[3:]):
        assert isinstance(value, Sized)
        return f"has {count(len(value), unit)}", f"give it {_limit(keyword, schema)}"
    return f"{subject} is too {'small' if 'inimum' in keyword else 'large'}", f"use {_limit(keyword, schema)}"


def _limit(keyword: str, schema: Object) -> str:
    lower, unit = "min" in keyword.lower(), _UNITS.get(keyword[3:])
    if unit:
        return f"at {'least' if lower else 'most'} {count(schema[keyword], unit)}"
    if schema.get("exclusiveMinimum" if lower else "exclusiveMaximum"):
        return f"more than {schema['minimum']}" if lower else f"less than {schema['maximum']}"
    return f"at least {schema['minimum']}" if lower else f"at most {schema['maximum']}"


def _choices(allowed: list[Any], value: object = None) -> str:
    if len(allowed) <= _MAX_CHOICES:
        return either([quote(each) for each in allowed])
    spellings = {str(each).lower(): each for each in allowed}
    nearest = get_close_matches(str(value)[:64].lower(), spellings, n=3, cutoff=0)
    return f"one of the CRD's {len(allowed)} values, such as {either([quote(spellings[each]) for each in nearest])}"


def _combination(path: Path, keyword: str, schema: Object, value: Any) -> Finding:
    """For example: has "name" and "external"; it must have "name" without "external", or ..."""
    if keyword == "not":
        remedy = f"it must not {_demand(schema['not'])}"
    else:
        demands = list(dict.fromkeys(map(_demand, schema[keyword][:_MAX_CHOICES])))
        remedy = "it must " + ", or ".join(demands)
        if keyword == "oneOf" and len(demands) > 1:
            remedy += ", but only one of these"
    if not isinstance(value, dict):
        return Finding(path, value, f"{quote(value)} is not allowed", remedy)
    named = _fields_named({keyword: schema[keyword]})
    present = [key for key in value if key in named]
    fields = [field_with_value(key, value[key]) if named[key] else quote(key) for key in present]
    found = f"has {_all_of(fields)}" if present else "has none of the fields that it needs"
    read = [value[key] if named[key] else key for key in present]
    return Finding(path, read, found, remedy, grounds=tuple((*path, key) for key in named))


def _demand(schema: Object, verbs: _Verbs = _AFTER_MUST) -> str:
    """What a schema asks for, as a phrase that can follow "must" or "that"."""
    parts = [f"{verbs.have} {_all_of([quote(name) for name in schema['required']])}"] if "required" in schema else []
    members = {name: member for name, member in schema.get("properties", {}).items() if member}
    parts += (f"{verbs.have} a {quote(name)} that {_demand(member, _AFTER_THAT)}" for name, member in members.items())
    if "type" in schema:
        parts.append(f"{verbs.be} {either([_TYPES.get(each, each) for each in schema['type']])}")
    parts += [f"{verbs.be} {_choices(schema['enum'])}"] if "enum" in schema else []
    parts += [f"{verbs.match} {quote(schema['goPattern'])}"] if "goPattern" in schema else []
    parts += [f"{verbs.have} the format {quote(schema['format'])}"] if "format" in schema else []
    for keyword in schema:
        if keyword.startswith(("min", "max")):
            parts.append(f"{verbs.have if keyword[3:] in _UNITS else verbs.be} {_limit(keyword, schema)}")
    parts += (_demand(each, verbs) for each in schema.get("allOf", ()))
    parts += (" or ".join(_demand(each, verbs) for each in schema[key]) for key in ("anyOf", "oneOf") if key in schema)
    if (excluded := schema.get("not")) is not None:
        branches = excluded["anyOf"] if excluded.keys() == {"anyOf"} else [excluded]
        if parts and all(each.keys() == {"required"} for each in branches):
            fields = " or ".join(_all_of([quote(name) for name in each["required"]]) for each in branches)
            return f"{' and '.join(parts)} without {fields}"
        if verbs in _NEGATED and all(len(each) == 1 for each in branches):
            parts += (_demand(each, _NEGATED[verbs]) for each in branches)
        else:
            parts.append(f"{verbs.be} such that it does not ({_demand(excluded)})")
    return " and ".join(parts) or f"{verbs.be} anything else"


def _fields_named(schema: Object) -> dict[str, bool]:
    """The fields that a schema speaks of, each with whether its value matters and not only its presence."""
    named = dict.fromkeys(schema.get("required", ()), False)
    named |= {name: True for name, member in schema.get("properties", {}).items() if member}
    branches = [*schema.get("allOf", ()), *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    for branch in [*branches, schema["not"]] if "not" in schema else branches:
        named |= {name: matters or named.get(name, False) for name, matters in _fields_named(branch).items()}
    return named


def _all_of(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
