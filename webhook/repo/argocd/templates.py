"""Fills in an ApplicationSet's template, in either of its two styles."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Finding, Object, Path
from webhook.repo.renderers.interface import CannotRender
from webhook.syntax.go_templates.errors import MissingKey, RunError, TemplateSyntaxError
from webhook.syntax.go_templates.evaluator import execute
from webhook.syntax.go_templates.functions import FUNCTIONS, taking
from webhook.syntax.go_templates.values import Value, from_json, printed, text_of, to_json

_TAG = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_MAX_NAME = 253


class Style(NamedTuple):
    is_go: bool
    # Go's `missingkey=error`.
    is_strict: bool

    @classmethod
    def of(cls, spec: Field) -> "Style":
        options = [each.text() for each in spec["goTemplateOptions"].items()]
        return cls(spec["goTemplate"].flag(), "missingkey=error" in options)

    def filled(self, value: Any, parameters: Object, at: Path) -> Any:
        """Each key and each text is a template by itself. Raises `Malformed` or `CannotRender`."""
        if isinstance(value, dict):
            return {
                self.filled(key, parameters, (*at, key)): self.filled(member, parameters, (*at, key))
                for key, member in value.items()
            }
        if isinstance(value, list):
            return [self.filled(item, parameters, (*at, index)) for index, item in enumerate(value)]
        if not isinstance(value, str) or "{{" not in value:
            return value
        if self.is_go:
            return self._executed(value, parameters, at)
        return _TAG.sub(lambda tag: text if isinstance(text := parameters.get(tag[1].strip()), str) else tag[0], value)

    def _executed(self, text: str, parameters: Object, at: Path) -> str:
        try:
            return text_of(execute(text, from_json(parameters), _FUNCTIONS, strict=self.is_strict))
        except TemplateSyntaxError as error:
            raise Malformed(Finding(at, text, f"this is no Go template: {error.reason}", error.remedy)) from None
        except MissingKey as error:
            raise Malformed(Finding(at, text, f"{error} among the parameters", "have the generator give it")) from None
        except RunError:
            raise CannotRender("unsupported template function") from None


def normalized(name: str) -> str:
    return re.sub(r"[^a-z0-9.-]", "-", name.lower())[:_MAX_NAME].strip("-.")


def flattened(value: object, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested parameters as the older style and selectors see them, such as `cluster.zones.0`."""
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(member, f"{prefix}.{step}" if prefix else str(step))
    elif isinstance(value, str | None):
        yield prefix, "<nil>" if value is None else value
    else:
        yield prefix, printed(value if isinstance(value, bool) else float(str(value))).decode()


def _dig(*arguments: Value) -> Value:
    *keys, fallback, value = (None, *arguments)
    for key in keys[1:]:
        if not isinstance(value, dict) or not isinstance(key, bytes):
            raise TypeError
        if key not in value:
            return fallback
        value = value[key]
    return value


def _to_yaml(value: Value) -> bytes:
    return yaml.safe_dump(to_json(value), allow_unicode=True).removesuffix("...\n").removesuffix("\n").encode()


_FUNCTIONS: dict[str, Callable[..., Value]] = FUNCTIONS | {
    "normalize": taking(lambda name: normalized(text_of(name)).encode(), bytes),
    "trunc": taking(lambda length, text: text[:length] if length >= 0 else text[length:], int, bytes),
    "base": taking(lambda path: path.rstrip(b"/").rpartition(b"/")[2] or path[:1] or b".", bytes),
    "hasKey": taking(lambda mapping, key: key in mapping, dict, bytes),
    "get": taking(lambda mapping, key: mapping.get(key, b""), dict, bytes),
    "first": taking(lambda items: items[0] if items else None, list),
    "last": taking(lambda items: items[-1] if items else None, list),
    "empty": lambda value: not value,
    "coalesce": lambda *values: next(filter(None, values), None),
    "ternary": lambda if_true, if_false, condition: if_true if condition else if_false,
    "dig": _dig,
    "toYaml": _to_yaml,
}
