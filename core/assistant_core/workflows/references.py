"""References such as `${steps.news.0.title}`. They are looked up and filled in once, and never evaluated."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import from_json

from assistant_core.errors import UsageError
from assistant_core.messages import Json

REFERENCE = re.compile(r"\$\$\{|\$\{([^{}]*)\}")  # `$${` stands for `${` itself


def references_in(template: Any) -> Iterator[list[str]]:
    """The path of each reference, however deep in lists and mappings."""
    if isinstance(template, str):
        yield from (_path(found[1]) for found in REFERENCE.finditer(template) if found[1] is not None)
    elif isinstance(template, list | dict):
        for item in template.values() if isinstance(template, dict) else template:
            yield from references_in(item)


def fill(template: Any, scope: Json) -> Any:
    """A text that is one reference becomes the value itself. In a longer text, the value is written out."""
    if isinstance(template, dict):
        return {name: fill(item, scope) for name, item in template.items()}
    if isinstance(template, list):
        return [fill(item, scope) for item in template]
    if not isinstance(template, str):
        return template
    whole = REFERENCE.fullmatch(template)
    return _look_up(whole[1], scope) if whole and whole[1] is not None else fill_text(template, scope, as_text)


def fill_text(template: str, scope: Json, write: Callable[[Any], str]) -> str:
    return REFERENCE.sub(lambda found: "${" if found[1] is None else write(_look_up(found[1], scope)), template)


def escaped(value: Any) -> Any:
    """A template that gives this very value."""
    if isinstance(value, dict):
        return {name: escaped(item) for name, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return value.replace("${", "$${") if isinstance(value, str) else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def parsed(value: Any) -> Any:
    """What a text stands for, if it is JSON. Results and inputs stay text until their structure is needed."""
    try:
        return from_json(value, allow_inf_nan=False) if isinstance(value, str) else value
    except (ValueError, TypeError):
        return value


def structured(value: Any) -> Any:
    """Like `parsed`, but for lists and objects alone, so that the text 1.10 does not turn into 1.1."""
    return parsed(value) if isinstance(value, str) and re.match(r"\s*[\[{]", value) else value


def _path(reference: str) -> list[str]:
    return [key.strip() for key in re.sub(r"\[(-?\d+|\*)\]", r".\1", reference).split(".")]


def _look_up(reference: str, scope: Json) -> Any:
    try:
        return _follow(_path(reference), scope)
    except LookupError as error:
        raise UsageError(f"${{{reference}}} has no value: {error.args[0]}.") from None


def _follow(path: list[str], value: Any) -> Any:
    for at, key in enumerate(path):
        value = structured(value)
        if value is None:  # a skipped step has no parts either
            return None
        if isinstance(value, dict):
            if key not in value:
                raise LookupError(f"there is no {key!r} among {', '.join(list(value)[:20]) or 'no keys'}")
            value = value[key]
        elif not isinstance(value, list):
            raise LookupError(f"{as_text(value)[:60]!r} is not a JSON list or object, so it has no {key!r}")
        elif key == "*":
            return [_follow(path[at + 1 :], item) for item in value]
        elif re.fullmatch(r"-?[0-9]{1,9}", key) and -len(value) <= int(key) < len(value):
            value = value[int(key)]
        else:
            raise LookupError(f"a list of {len(value)} has no {key!r}")
    return value
