"""Converts a session to ATIF, Harbor's format for trajectories."""

from collections.abc import Set as AbstractSet
from typing import Any

from harbor.models.trajectories import (
    Agent,
    FinalMetrics,
    Metrics,
    Observation,
    ObservationResult,
    Step,
    ToolCall,
    Trajectory,
)

from pith_harbor.session import Entry, total_usage


def convert(entries: list[Entry], earlier: AbstractSet[tuple[str, int]], agent: Agent) -> Trajectory | None:
    """Return the trajectory, or None if nothing was said.

    The entries whose keys are in earlier belong to a previous step of the task. They are context, and are not counted.
    """
    steps: list[Step] = []
    # Servers repeat the ids of calls, so a result belongs to the latest call with its id.
    callers: dict[str, Step] = {}
    for entry in entries:
        if entry.message.get("role") == "toolResult":
            _add_result(callers, entry.message)
            continue
        step = _step(len(steps) + 1, entry)
        if step is None:
            continue
        if entry.key in earlier:
            step.is_copied_context = True
            step.metrics = None
        for call in step.tool_calls or []:
            callers[call.tool_call_id] = step
        steps.append(step)
    if not steps:
        return None

    total = total_usage(entry for entry in entries if entry.key not in earlier)
    return Trajectory(
        session_id=entries[0].fields.get("id"),
        agent=agent,
        steps=steps,
        final_metrics=FinalMetrics(
            total_prompt_tokens=total.n_input_tokens,
            total_completion_tokens=total.n_output_tokens,
            total_cached_tokens=total.n_cache_tokens,
            total_cost_usd=total.cost_usd,
            total_steps=len(steps),
        ),
    )


def _step(number: int, entry: Entry) -> Step | None:
    """Return the step for an entry, or None for one that the model does not see."""
    role = entry.message.get("role")
    kind = entry.fields.get("type")
    if role == "assistant":
        step = _reply(number, entry)
    elif role == "user":
        step = Step(step_id=number, source="user", message=_text(entry.message.get("content")))
    elif role == "custom":
        step = Step(step_id=number, source="system", message=_text(entry.message.get("content")))
    elif kind == "custom_message":
        step = Step(step_id=number, source="system", message=_text(entry.fields.get("content")))
    elif kind in ("compaction", "branch_summary"):
        step = Step(step_id=number, source="system", message=entry.fields.get("summary", ""), extra={"type": kind})
    else:
        return None
    step.timestamp = entry.fields.get("timestamp")
    return step


def _reply(number: int, entry: Entry) -> Step:
    blocks = entry.message.get("content") or []
    thoughts = [block.get("thinking", "") for block in blocks if block["type"] == "thinking"]
    calls = [_call(block) for block in blocks if block["type"] == "toolCall"]
    step = Step(
        step_id=number,
        source="agent",
        model_name=entry.model,
        message=_text(blocks),
        reasoning_content="\n".join(thoughts) or None,
        tool_calls=calls or None,
        extra={key: entry.message[key] for key in ("stopReason", "errorMessage") if key in entry.message},
    )
    usage = entry.usage
    if usage is not None:
        step.metrics = Metrics(
            prompt_tokens=usage.n_input_tokens,
            completion_tokens=usage.n_output_tokens,
            cached_tokens=usage.n_cache_tokens,
            cost_usd=usage.cost_usd,
        )
    return step


def _call(block: dict[str, Any]) -> ToolCall:
    return ToolCall(
        tool_call_id=block.get("id", ""),
        function_name=block.get("name", ""),
        arguments=block.get("arguments") or {},
    )


def _add_result(callers: dict[str, Step], message: dict[str, Any]) -> None:
    call_id = message.get("toolCallId", "")
    step = callers.get(call_id)
    if step is None:
        return
    if step.observation is None:
        step.observation = Observation(results=[])
    result = ObservationResult(source_call_id=call_id, content=_text(message.get("content")))
    if message.get("isError"):
        result.extra = {"isError": True}
    step.observation.results.append(result)


def _text(content: str | list[dict[str, Any]] | None) -> str:
    """Return the text of a message. An image is only named; its data stays in the session file."""
    if isinstance(content, str):
        return content
    parts = []
    for block in content or []:
        if block["type"] == "text":
            parts.append(block.get("text", ""))
        elif block["type"] == "image":
            parts.append(f"[{block.get('mimeType', 'image')}]")
    return "\n".join(parts)
