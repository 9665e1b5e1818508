"""Reduces a JSON Schema to the plain subset that strict servers accept and small models follow."""

from typing import Any

from assistant_core.messages import Json

_NOISE = {"title", "$defs", "definitions", "$schema", "$id", "$comment", "discriminator"}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def simplify(schema: Json) -> Json:
    """An object schema with references inlined, optional unions collapsed and a type on every node."""
    root = _plain(schema, schema, ())
    for choice in root.pop("anyOf", []):  # servers refuse a union at the root
        root["properties"] = choice.get("properties", {}) | root.get("properties", {})
    for keyword in ("enum", "not", "additionalProperties"):
        root.pop(keyword, None)
    return {"type": "object", "properties": {}} | root | {"type": "object"}


def _plain(given: Any, root: Json, inside: tuple[str, ...]) -> Json:
    node: Json = {key: value for key, value in given.items() if key not in _NOISE} if isinstance(given, dict) else {}
    if reference := node.pop("$ref", None):
        if reference in inside:  # a recursive model ends here
            return {"type": "object"} | node
        return _plain(_follow(reference, root) | node, root, (*inside, reference))
    for part in node.pop("allOf", []):
        part = _plain(part, root, inside)
        merged = {"properties": part.get("properties", {}) | node.get("properties", {})} if "properties" in part else {}
        node = part | node | merged
    if isinstance(node.get("type"), list):
        node["anyOf"] = [{"type": name} for name in node.pop("type")]
    if choices := node.pop("anyOf", None) or node.pop("oneOf", None):
        shared = {"type": node.pop("type")} if "type" in node else {}
        choices = [choice for choice in choices if isinstance(choice, dict) and choice != {"type": "null"}] or [{}]
        if len(choices) == 1:
            return _plain(shared | choices[0] | node, root, inside)
        node["anyOf"] = [_plain(shared | choice, root, inside) for choice in choices]
    if node.get("default", ...) is None:
        del node["default"]
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "properties" in node:
        node["properties"] = {name: _plain(child, root, inside) for name, child in node["properties"].items()}
    if isinstance(node.get("additionalProperties"), dict):
        node["additionalProperties"] = _plain(node["additionalProperties"], root, inside)
    if "anyOf" not in node:
        node.setdefault("type", _likely_type(node))
    if node.get("type") == "array":
        items = node.pop("prefixItems", None) or node.get("items", {})
        node["items"] = _plain({"anyOf": _distinct(items)} if isinstance(items, list) else items, root, inside)
    return node


def _follow(reference: str, root: Json) -> Json:
    node = root
    for step in reference.split("/")[1:]:
        node = node.get(step, {}) if isinstance(node, dict) else {}
    return node if isinstance(node, dict) else {}


def _distinct(items: list[Any]) -> list[Any]:
    return [item for at, item in enumerate(items) if item not in items[:at]]


def _likely_type(node: Json) -> str:
    if "properties" in node:
        return "object"
    if "items" in node or "prefixItems" in node:
        return "array"
    sample = node["enum"][0] if node.get("enum") else node.get("default")
    return _TYPES.get(type(sample), "string")
