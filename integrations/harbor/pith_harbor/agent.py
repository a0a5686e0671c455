"""The agent that Harbor loads. It installs pith in a task's container, runs it there, and reports what it spent."""

import asyncio
import json
import shlex
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, override

import certifi
from harbor.agents.agent_auth_resolution import ResolvedModelConnection, require_api_key_for_default_endpoint
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import (
    AgentAuthenticationError,
    BaseInstalledAgent,
    ErrorPattern,
    ModelNotFoundError,
    NetworkConnectionError,
    NonZeroAgentExitCodeError,
    with_prompt_template,
)
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Agent, Trajectory

from pith_harbor import model, release, session, trajectory
from pith_harbor.options import PithOptions

# These paths are in the container.
PROGRAM = "/usr/local/bin/pith"
AGENT_DIR = "/installed-agent/pith"
PID_FILE = f"{AGENT_DIR}/pid"
# Many images have no root certificates. Go reads every file in this folder, and OpenSSL ignores one with such a name.
CERTIFICATES = "/etc/ssl/certs/pith-roots.pem"

# pith would wait for its server without limit, and Harbor would count the timeout as the model's failure.
DEFAULT_SETTINGS = {"retry": {"maxRetries": 10}}

# This gives pith ten seconds to store its partial reply and to end its commands.
STOP_SCRIPT = f"""
pid=$(cat {PID_FILE}) && kill "$pid" || exit 0
for second in 1 2 3 4 5 6 7 8 9 10; do
  sleep 1
  kill -0 "$pid" || exit 0
done
kill -KILL "$pid"
"""


class Pith(BaseInstalledAgent):
    """pith, as one of Harbor's installed agents."""

    capabilities = AgentCapabilities(
        atif=True,
        base_url=True,
        mcp_http_headers=True,
        mcp_servers=True,
        native_config=True,
        reasoning_effort=True,
        resume=True,
        skills=True,
    )
    MODEL_CONNECTION = model.CONNECTION
    # Harbor takes the match that ends last, and of two such the earlier pattern.
    ERROR_PATTERNS: ClassVar[list[ErrorPattern]] = [
        # A failed check is the model's failure, even if its command or its tests have a name such as "rate_limit".
        ErrorPattern(r"pith: (.*\. )?[Tt]he check `[\s\S]*", NonZeroAgentExitCodeError),
        # Harbor gives no score to a trial that ends in one of these, since the model was not at fault.
        *BaseInstalledAgent.ERROR_PATTERNS,
        ErrorPattern(r"there are no credentials for|check the API key", AgentAuthenticationError),
        ErrorPattern(r"pith: there is no (provider|model)|check the model's id", ModelNotFoundError),
        ErrorPattern(r"pith: cannot reach", NetworkConnectionError),
    ]
    options_model = PithOptions
    options: PithOptions

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # In a task of several steps, these are the entries that earlier steps have reported.
        self._reported: set[tuple[str, int]] = set()

    @staticmethod
    @override
    def name() -> str:
        return "pith"

    @classmethod
    @override
    def check_model_credentials(
        cls,
        connection: ResolvedModelConnection,
        *,
        kwargs: dict[str, Any],
        env: Mapping[str, str],
        explicit_env: Mapping[str, str] | None = None,
    ) -> None:
        """Refuse a model that cannot work, before any container is started."""
        model.resolve(connection, {})
        require_api_key_for_default_endpoint(connection, cls.name())

    @override
    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("pith ").removeprefix("v")

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        folders = [str(PurePosixPath(path).parent) for path in (PROGRAM, CERTIFICATES)]
        await self.exec_as_root(environment, shlex.join(["mkdir", "-p", *folders]))
        machine = await self._output(environment, "uname -m")
        await self._upload_program(environment, machine)
        await environment.upload_file(certifi.where(), CERTIFICATES)
        await self.exec_as_root(environment, f"chmod 755 {PROGRAM} && chmod 644 {CERTIFICATES}")

        trial = await environment.exec(self.get_version_command())
        if trial.return_code != 0:
            reason = (trial.stderr or trial.stdout or "").strip()
            raise RuntimeError(f"pith does not start: {reason}; the container needs a static build for Linux {machine}")
        self._version = self.parse_version(trial.stdout or "")

    async def _upload_program(self, environment: BaseEnvironment, machine: str) -> None:
        if self.options.binary:
            await environment.upload_file(self.options.binary, PROGRAM)
            return
        program = await asyncio.to_thread(release.download, self.options.releases_url, self.options.version, machine)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pith")
            await asyncio.to_thread(path.write_bytes, program)
            await environment.upload_file(path, PROGRAM)

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        if not self._resume:
            self._reported.clear()
        chosen = model.resolve(self.model_connection, self.options.model_settings)
        await self._upload_agent_dir(environment, instruction, chosen)

        command = self._command(chosen)
        try:
            result = await environment.exec(command, env={**chosen.variables, **self.mcp_header_env.env})
        except asyncio.CancelledError:
            # At a timeout Harbor only stops waiting, so pith would go on working while the task is graded.
            await environment.exec(STOP_SCRIPT, timeout_sec=30)
            raise
        if result.return_code != 0:
            await self._explain_failure(environment, result)
            raise self._classify_exec_error(command, result)

    async def _upload_agent_dir(self, environment: BaseEnvironment, instruction: str, chosen: model.Model) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self._write_agent_dir(Path(folder), instruction, chosen)
            await self.exec_as_root(environment, f"mkdir -p {AGENT_DIR} && rm -f {PID_FILE}")
            await environment.upload_dir(folder, AGENT_DIR)
        owner = await self._output(environment, "id -u")
        await self.exec_as_root(environment, shlex.join(["chown", "-R", owner, AGENT_DIR]))

    def _write_agent_dir(self, folder: Path, instruction: str, chosen: model.Model) -> None:
        (folder / "instruction.md").write_text(instruction, encoding="utf-8")
        _write_json(folder / "models.json", {"providers": {chosen.provider: chosen.entry} if chosen.entry else {}})
        _write_json(folder / "settings.json", DEFAULT_SETTINGS)

        # pith itself lays the user's settings over the defaults, so their file may have comments.
        overlay = folder / "overlay"
        overlay.mkdir()
        _write_json(overlay / "mcp.json", {"mcpServers": self._mcp_entries()})
        settings = self.config_source
        if isinstance(settings, Path):
            shutil.copyfile(settings, overlay / "settings.json")
        else:
            _write_json(overlay / "settings.json", settings or {})

    def _mcp_entries(self) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for server in self.mcp_servers:
            if server.transport == "stdio":
                entries[server.name] = {"command": server.command, "args": server.args}
                continue
            variables = self.mcp_header_env.refs.get(server.name, {})
            entries[server.name] = {
                "type": "sse" if server.transport == "sse" else "http",
                "url": server.url,
                "headers": {header: "${" + variable + "}" for header, variable in variables.items()},
            }
        return entries

    def _command(self, chosen: model.Model) -> str:
        arguments = [
            PROGRAM,
            "--print",
            f"--agent-dir={AGENT_DIR}",
            f"--overlay={AGENT_DIR}/overlay",
            f"--session-dir={self.remote_session_logs_dir}",
            f"--provider={chosen.provider}",
            f"--model={chosen.id}",
            *self.options.flags(),
        ]
        if self.skills_dir:
            arguments.append(f"--skill={self.skills_dir}")
        if self._resume:
            arguments.append("--continue")
        # Beside a message, even an empty one, standard input is only text, and never a slash command.
        arguments.append("")

        redirections = f"<{AGENT_DIR}/instruction.md >{self._log('answer.txt')} 2>{self._log('stderr.txt')}"
        script = f'echo $$ >{PID_FILE}; exec "$@" {redirections}'
        return shlex.join(["sh", "-c", script, "sh", *arguments])

    async def _explain_failure(self, environment: BaseEnvironment, result: ExecResult) -> None:
        """Put pith's error into a result, without the notices and the output of commands around it.

        Harbor searches the result for phrases such as "rate limit", and an earlier retry must not pass for the cause.
        """
        if result.return_code != 1:
            return
        error = await environment.exec(f"grep -a '^pith: ' {self._log('stderr.txt')} | tail -n 1")
        result.stderr = error.stdout or result.stderr

    async def _output(self, environment: BaseEnvironment, command: str) -> str:
        """Return the last word that a command prints. Some environments put their own warnings before it."""
        result = await self.exec_as_agent(environment, command)
        return result.stdout.split()[-1]

    def _log(self, name: str) -> str:
        """Return the path of a log in the container, quoted for a shell."""
        return shlex.quote(str(self.environment_logs_dir / name))

    @property
    @override
    def remote_session_logs_dir(self) -> PurePosixPath:
        return self.environment_logs_dir / "sessions"

    @override
    def convert_trajectory(self, logs_dir: Path) -> Trajectory | None:
        return self._trajectory(session.read(logs_dir / "sessions"))

    def _trajectory(self, entries: list[session.Entry]) -> Trajectory | None:
        agent = Agent(name=self.name(), version=self.version() or "unknown", model_name=self.model_name)
        return trajectory.convert(entries, self._reported, agent)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            entries = session.read(self.logs_dir / "sessions")
            self._report_usage(context, entries)
            self._write_trajectory(entries)
        except Exception:
            # The task's commands can damage the logs, and the trial must be graded all the same.
            self.logger.exception("Cannot convert pith's session in %s", self.logs_dir)
            return
        self._reported = {entry.key for entry in entries}

    def _report_usage(self, context: AgentContext, entries: list[session.Entry]) -> None:
        new = [entry for entry in entries if entry.key not in self._reported]
        if not new:
            return
        total = session.total_usage(new)
        context.n_input_tokens = total.n_input_tokens
        context.n_cache_tokens = total.n_cache_tokens
        context.n_output_tokens = total.n_output_tokens
        context.cost_usd = total.cost_usd
        context.model_usage = session.usage_by_model(new, model.resolve(self.model_connection, {}).id)

    def _write_trajectory(self, entries: list[session.Entry]) -> None:
        path = self.logs_dir / "trajectory.json"
        # The container can write to this folder, so a link that it has left there must not be followed.
        path.unlink(missing_ok=True)
        converted = self._trajectory(entries)
        if converted is not None:
            _write_json(path, converted.to_json_dict())


def _write_json(path: Path, value: dict[str, Any]) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")
