"""Writes an expression out again, in words with which the library does as Kubernetes does."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from webhook.packs.kubernetes.apiserver.cel.trees import Node

# In Kubernetes a field of null is a missing field, which `has` and `.?` can test for. To the library it is an error.
_MAY_BE_NULL = ("oldObject", "params", "namespaceObject")
# The library's functions of these names differ from Kubernetes', and it lets no one replace them.
_RENAMED = {"indexOf": "firstPlaceOf", "lastIndexOf": "lastPlaceOf", "format": "formatAsGo"}
_CONVERSIONS = ("bool", "double", "int", "uint")
# Python cannot return an optional, so these return a list of at most one value.
_RETURN_OPTIONAL = ("validate", "named")
_KEYWORDS = ("in", "true", "false", "null")
# It ends in an error, which `&&`, `||`, `all` and `exists` drop where the result does not depend on it.
_UNKNOWN = "dyn(1 / 0)"


@dataclass
class Spelling:
    unknown: Container[Node]
    # Comparisons and sums whose left side is a list in which the order means nothing.
    unordered: Container[Node]

    def of(self, node: Node) -> str:
        if node in self.unknown:
            return _UNKNOWN
        mark = "?" * node.optional
        match node:
            case Node("field", field, [operand]):
                quoted = field if field.isidentifier() and field not in _KEYWORDS else f"`{field}`"
                return f"{self._operand(operand)}.{mark}{quoted}"
            case Node("index", _, [operand, key]):
                return f"{self._operand(operand)}[{mark}{self.of(key)}]"
            case Node("entry", _, [key, value]):
                return f"{mark}{self.of(key)}: {self.of(value)}"
            case Node("group" | "list" | "map" | "struct" as form, name, parts):
                opener, closer = {"group": ("(", ")"), "list": ("[", "]")}.get(form, ("{", "}"))
                return f"{name}{opener}{self._row(parts)}{closer}"
            case Node("call" | "method"):
                return self._call(node)
            case Node("operator"):
                return self._operation(node)
        return node.text

    def _call(self, node: Node) -> str:
        match node:
            case Node("call", "has", [operand]) if operand.form == "name" or operand in self.unknown:
                # `has` takes nothing but a field.
                return f"has({{'it': {self.of(operand)}}}.it)"
            case Node("call", name, [operand]) if name in _CONVERSIONS:
                return f"{name}({name}AsGo({self.of(operand)}))"
            case Node("method", "getMilliseconds", [operand]):
                return f"{self.of(operand)}.millisecondsAsGo()"
            case Node("method", name, [receiver, *arguments]):
                call = f"{self.of(receiver)}.{_RENAMED.get(name, name)}({self._row(arguments)})"
                return f"{call}[?0]" if name in _RETURN_OPTIONAL else call
        return f"{node.text}({self._row(node.parts)})"

    def _operation(self, node: Node) -> str:
        parts = [self.of(part) for part in node.parts]
        if len(parts) == 1:
            return f"{node.text}{parts[0]}"
        if node.text == "?":
            return f"{parts[0]} ? {parts[1]} : {parts[2]}"
        if node in self.unordered:
            function = {"==": "sameItems", "!=": "!sameItems", "+": "union"}[node.text]
            return f"{function}({parts[0]}, {parts[1]})"
        return f" {node.text} ".join(parts)

    def _operand(self, node: Node) -> str:
        text = self.of(node)
        return f"({text} == null ? {{}} : {text})" if text in _MAY_BE_NULL else text

    def _row(self, nodes: Iterable[Node]) -> str:
        return ", ".join(map(self.of, nodes))
