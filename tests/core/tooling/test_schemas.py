import datetime
import enum
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from assistant_core import Context, tool
from assistant_core.errors import UsageError
from assistant_core.tooling.schema import simplify


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Address(BaseModel):
    title: str
    floor: int | None = None


class Node(BaseModel):
    children: list["Node"] = []


@tool
def order(
    to: Address,
    context: Context,
    size: Size = Size.SMALL,
    count: Annotated[int, Field(ge=1)] = 1,
    day: datetime.date | None = None,
):
    """Order a parcel.

    Args:
        to: Where it goes.
        count: How many,
            at least one.
    """


def test_the_schema_comes_from_the_signature_and_docstring():
    assert order.spec.description == "Order a parcel."
    assert order.spec.parameters == {
        "type": "object",
        "required": ["to"],
        "properties": {
            "to": {
                "type": "object",
                "description": "Where it goes.",
                "required": ["title"],
                "properties": {"title": {"type": "string"}, "floor": {"type": "integer"}},
            },
            "size": {"type": "string", "enum": ["small", "large"], "default": "small"},
            "count": {"type": "integer", "minimum": 1, "default": 1, "description": "How many, at least one."},
            "day": {"type": "string", "format": "date"},
        },
    }


def test_arguments_arrive_as_python_values():
    assert order.validate({"to": {"title": "Home"}, "size": "large", "count": "2", "day": "2027-01-02"}) == {
        "to": Address(title="Home"),
        "size": Size.LARGE,
        "count": 2,
        "day": datetime.date(2027, 1, 2),
    }


def test_an_object_or_list_written_as_a_string_is_read():
    assert order.validate({"to": '{"title": "Home"}'})["to"] == Address(title="Home")


def test_awkward_signatures_give_plain_schemas():
    def odd(json: Node, schema: tuple[int, int], copy: Literal["x"], _hidden: list, anything=3): ...

    properties = tool(odd).spec.parameters["properties"]
    assert properties["json"]["properties"]["children"]["items"] == {"type": "object"}
    assert properties["schema"]["items"] == {"type": "integer"}
    assert properties["copy"] == {"type": "string", "enum": ["x"]}
    assert properties["_hidden"]["items"] == {"type": "string"}
    assert properties["anything"] == {"type": "integer", "default": 3}


def test_a_union_at_the_root_is_merged():
    either = {
        "type": "object",
        "anyOf": [{"properties": {"a": {"type": "string"}}, "required": ["a"]}, {"required": ["b"]}],
    }
    assert simplify(either) == {"type": "object", "properties": {"a": {"type": "string"}}}


def test_a_mistyped_effect_is_refused():
    with pytest.raises(UsageError, match="read, network, write, irreversible"):
        tool(effect="reads")(print)


def nodes(schema):
    yield schema
    for child in [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", []),
        *filter(None, [schema.get("items")]),
    ]:
        yield from nodes(child)


LEAVES = [
    True,
    {},
    {"type": "null"},
    {"type": ["string", "null"]},
    {"type": "array"},
    {"const": 1},
    {"$ref": "#/$defs/a"},
    {"$ref": "#"},
]
SCHEMAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.one_of(
        st.builds(
            lambda key, parts: {key: parts},
            st.sampled_from(["anyOf", "oneOf", "allOf", "prefixItems"]),
            st.lists(inner, min_size=1, max_size=3),
        ),
        st.builds(lambda items: {"type": "array", "items": items}, inner),
        st.builds(lambda fields: {"properties": fields}, st.dictionaries(st.sampled_from(["title", "type"]), inner)),
    ),
    max_leaves=6,
)


@given(SCHEMAS, SCHEMAS)
def test_any_schema_becomes_one_that_strict_servers_accept(field, definition):
    plain = simplify({"properties": {"x": field}, "$defs": {"a": definition}})
    Draft202012Validator.check_schema(plain)
    for node in nodes(plain):
        assert ("type" in node) != ("anyOf" in node)
        assert not node.keys() & {"$ref", "oneOf", "allOf", "prefixItems"}
        assert node.get("type") != "array" or "items" in node
