"""Reads pith's session files, whose format is described in docs/sessions.md."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harbor.models.agent.context import ModelUsage


@dataclass(frozen=True)
class Entry:
    """One line of a session file."""

    # This tells the entry from every other one in the folder.
    key: tuple[str, int]
    fields: dict[str, Any]

    @property
    def message(self) -> dict[str, Any]:
        """The entry's message, which is empty for other kinds of entry."""
        return self.fields.get("message") or {}

    @property
    def usage(self) -> ModelUsage | None:
        """What a reply, a summary or a subagent has spent."""
        usage = self.message.get("usage") or self.fields.get("usage")
        if not usage:
            return None
        cached = usage.get("cacheRead", 0)
        return ModelUsage(
            n_input_tokens=usage.get("input", 0) + cached + usage.get("cacheWrite", 0),
            n_cache_tokens=cached,
            n_output_tokens=usage.get("output", 0),
            cost_usd=usage.get("cost", {}).get("total") or None,
        )

    @property
    def model(self) -> str | None:
        """The id of the model that spent the usage, if the entry names it."""
        return self.message.get("model") or self.fields.get("model")


def read(folder: Path) -> list[Entry]:
    """Return the entries of a folder's sessions in the order written, on every branch.

    Subagents' transcripts are in subfolders, and are left out: their usage is also in their parent's session.
    """
    entries = []
    for path in sorted(folder.glob("*.jsonl")):
        # The container can write to this folder, and a link that it has left would be followed on this machine.
        if path.is_symlink() or not path.is_file():
            continue
        with path.open("rb") as lines:
            for number, line in enumerate(lines):
                try:
                    fields = json.loads(line)
                except ValueError:
                    continue  # A pith that was killed can leave a torn line.
                # A copy repeats an entry on a new branch, and was not paid for again.
                if isinstance(fields, dict) and not fields.get("copyOf"):
                    entries.append(Entry((path.name, number), fields))
    return entries


def total_usage(entries: Iterable[Entry]) -> ModelUsage:
    """Return the sum of what the entries have spent. It has no cost if no model had a price."""
    total = ModelUsage()
    for entry in entries:
        usage = entry.usage
        if usage is None:
            continue
        total.n_input_tokens += usage.n_input_tokens
        total.n_cache_tokens += usage.n_cache_tokens
        total.n_output_tokens += usage.n_output_tokens
        if usage.cost_usd is not None:
            total.cost_usd = (total.cost_usd or 0) + usage.cost_usd
    return total


def usage_by_model(entries: Iterable[Entry], default_model: str) -> dict[str, ModelUsage]:
    """Return what each model has spent. Entries that name no model, such as summaries, count for the default."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.usage is not None:
            groups.setdefault(entry.model or default_model, []).append(entry)
    return {model: total_usage(group) for model, group in groups.items()}
