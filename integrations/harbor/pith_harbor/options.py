"""The options that `harbor run --agent-kwarg` takes for pith."""

from pathlib import Path
from typing import Any, Self

from harbor.agents.options import InstalledAgentOptions
from pydantic import AliasChoices, Field, field_validator, model_validator


class PithOptions(InstalledAgentOptions):
    """How to install and run pith."""

    binary: Path | None = Field(
        default=None,
        description="A static Linux build of pith on this machine, to use in place of a release.",
    )
    releases_url: str = Field(
        default="https://github.com/pith/pith/releases",
        description="Where releases are downloaded from: a fork's page of releases, or a mirror with its layout.",
    )
    reasoning_effort: str | None = Field(
        default=None,
        pattern="^(off|minimal|low|medium|high|xhigh|max)$",
        validation_alias=AliasChoices("reasoning_effort", "thinking"),
        description="The thinking level.",
    )
    max_turns: int | None = Field(default=None, ge=1, description="Stop after this many replies of the model.")
    until: str | None = Field(default=None, min_length=1, description="A command that must pass before pith ends.")
    allow_test_changes: bool = Field(default=False, description="Count a pass of until that needs changed tests.")
    attempts: int | None = Field(default=None, ge=1, description="Start a stuck run afresh, up to this many in all.")
    tools: str | None = Field(default=None, description="The tools to offer, as for pith's --tools.")
    model_settings: dict[str, Any] = Field(
        default_factory=dict,
        description="The model's fields in models.json, such as contextWindow, samplingParams and cost.",
    )

    @field_validator("binary")
    @classmethod
    def _find_binary(cls, binary: Path | None) -> Path | None:
        if binary is None:
            return None
        binary = binary.expanduser().resolve()
        if not binary.is_file():
            raise ValueError(f"there is no file {binary}; build one with: CGO_ENABLED=0 GOOS=linux go build ./cmd/pith")
        return binary

    @model_validator(mode="after")
    def _require_one_source(self) -> Self:
        if self.binary and self.version:
            raise ValueError("binary and version each choose a pith; give only one of them")
        return self

    def flags(self) -> list[str]:
        """Return pith's flags for the options that are set. A value follows "=", since it may start with a dash."""
        values = {
            "--thinking": self.reasoning_effort,
            "--max-turns": self.max_turns,
            "--until": self.until,
            "--attempts": self.attempts,
            "--tools": self.tools,
        }
        flags = [f"{flag}={value}" for flag, value in values.items() if value is not None]
        if self.allow_test_changes:
            flags.append("--allow-test-changes")
        return flags
