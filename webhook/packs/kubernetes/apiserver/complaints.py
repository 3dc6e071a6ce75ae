"""Says in a sentence why a value fails one of OpenAPI's keywords."""

import re
from collections.abc import Sized
from difflib import get_close_matches
from typing import Any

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
_THIRD_PERSON = {"be": "is", "have": "has", "match": "matches"}
_THIRD_PERSON |= {"not be": "is not", "not have": "lacks", "not match": "fails"}
_QUOTED_OR_VERB = re.compile(r'"(?:[^"\\]|\\.)*"|\b(?:not )?(?:be|have|match)\b')


def complaint(path: Path, keyword: str, schema: Object, error: ValidationError) -> Finding:
    value: Any = error.instance
    if keyword == "required":
        name = error.kind.as_dict()["property"]
        return Finding((*path, name), None, f"{quote(name)} is required", "add it")
    if keyword in ("oneOf", "anyOf", "not"):
        return _combination(path, keyword, schema, value)
    message, remedy = _wording(quote(value), keyword, schema, value)
    # A placeholder inside a map or a list does not make it any less of one, or any shorter.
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


def _demand(schema: Object) -> str:
    """What a schema asks for, as a phrase that can follow "must"."""
    parts = []
    if "required" in schema:
        parts.append(f"have {_all_of([quote(name) for name in schema['required']])}")
    for name, member in schema.get("properties", {}).items():
        if member:
            demand = _QUOTED_OR_VERB.sub(lambda found: _THIRD_PERSON.get(found[0], found[0]), _demand(member))
            parts.append(f"have a {quote(name)} that {demand}")
    if "type" in schema:
        parts.append(f"be {either([_TYPES.get(each, each) for each in schema['type']])}")
    if "enum" in schema:
        parts.append(f"be {_choices(schema['enum'])}")
    parts += [f"match {quote(schema['goPattern'])}"] if "goPattern" in schema else []
    parts += [f"have the format {quote(schema['format'])}"] if "format" in schema else []
    for keyword in schema:
        if keyword.startswith(("min", "max")):
            parts.append(f"{'have' if keyword[3:] in _UNITS else 'be'} {_limit(keyword, schema)}")
    parts += map(_demand, schema.get("allOf", ()))
    parts += [" or ".join(map(_demand, schema[keyword])) for keyword in ("anyOf", "oneOf") if keyword in schema]
    if "not" in schema:
        excluded = _demand(schema["not"]).replace(" or have ", " or ")
        if parts and excluded.startswith("have "):
            return f"{' and '.join(parts)} without {excluded.removeprefix('have ')}"
        parts.append(f"not {excluded}")
    return " and ".join(parts) or "be anything else"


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
