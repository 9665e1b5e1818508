"""Finds every fault of a workflow that shows before it runs."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from assistant_core.agent.agent import Agent
from assistant_core.agent.structured import AnswerSchema
from assistant_core.errors import AssistantError, UsageError
from assistant_core.messages import Json
from assistant_core.settings.roles import role_named
from assistant_core.tooling.tool import Tool
from assistant_core.wording import did_you_mean
from assistant_core.workflows.arguments import check_quoting, fill_arguments
from assistant_core.workflows.conditions import Condition
from assistant_core.workflows.definition import Step, Workflow
from assistant_core.workflows.references import references_in


def checked_inputs(workflow: Workflow, given: Json, agent: Agent) -> Json:
    """The inputs with their defaults. Raises `UsageError` with all the faults, if there are any."""
    inputs = workflow.inputs | given
    unknown = given.keys() - workflow.inputs
    faults = [f"There is no input {name!r}.{did_you_mean(name, workflow.inputs)}" for name in unknown]
    faults += [f"The input {name} is needed. Add {name}=VALUE." for name, value in inputs.items() if value is None]
    tools = agent.tools.usable(agent.spawn().spawn())  # as far down as steps run
    known: dict[str, list[str]] = {"inputs": list(workflow.inputs), "steps": []}
    for step in workflow.steps:
        faults += [f"Step {step.id}: {fault}" for fault in _step_faults(step, known, tools, agent)]
        known["steps"].append(step.id)
    faults += [f"output: {fault}" for fault in _reference_faults(workflow.output, known)]
    if faults:
        raise UsageError("\n  ".join([f"{workflow.name} cannot run:", *dict.fromkeys(faults)]))
    return inputs


def _step_faults(step: Step, known: dict[str, list[str]], tools: dict[str, Tool], agent: Agent) -> Iterator[str]:
    if step.id in known["steps"]:
        yield "an earlier step has the same id."
    if isinstance(step.for_each, str) and not any(references_in(step.for_each)):
        yield "`for_each` takes a list, or a reference such as ${inputs.rows}."
    yield from _reference_faults(step.for_each, known)
    yield from _reference_faults([step.arguments, step.prompt, step.conditions], known, step.for_each is not None)
    for name in [step.tool] if step.tool else step.tools or []:
        if name not in tools and (step.tool or not any(fnmatchcase(other, name) for other in tools)):
            yield f"there is no tool named {name!r} here.{did_you_mean(name, tools)}"
    try:
        for condition in step.conditions:
            Condition.parse(condition)
        if step.role:
            role_named(step.role, agent.settings.roles)
        if step.answer_schema is not None:
            AnswerSchema(step.answer_schema)
        if step.tool in tools:
            _check_arguments(tools[step.tool], step.arguments)
    except AssistantError as error:
        yield str(error)


def _check_arguments(tool: Tool, templates: Json) -> None:
    if not any(references_in(templates)):
        tool.validate(fill_arguments(tool, templates, {}))
        return
    schema = tool.spec.parameters
    if missing := [name for name in schema.get("required", ()) if name not in templates]:
        raise UsageError(f"`with` lacks {', '.join(missing)}. The tool is {tool.usage}.")
    for name, template in templates.items():
        if name not in schema["properties"] and tool.schema is None:
            raise UsageError(f"there is no argument {name!r}. The tool is {tool.usage}.")
        check_quoting(tool.name, name, template)


def _reference_faults(template: Any, known: dict[str, list[str]], has_item: bool = False) -> Iterator[str]:
    for root, *rest in references_in(template):
        shown = "${" + ".".join([root, *rest]) + "}"
        if root in ("item", "index"):
            if not has_item:
                yield f"{shown} has a value only inside a step with `for_each`."
        elif root not in known:
            yield f"{shown} does not start with inputs, steps, item or index. For the text itself, write ${shown}."
        elif rest and rest[0] not in known[root]:
            kind = "input" if root == "inputs" else "earlier step"
            yield f"{shown} names no {kind}.{did_you_mean(rest[0], known[root])}"
