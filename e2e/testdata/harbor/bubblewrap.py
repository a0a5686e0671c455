"""An environment for Harbor that needs no image: a scratch root under bubblewrap, with this machine's /usr."""

import asyncio
import os
import shutil
from pathlib import Path
from typing import override

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities


class Bubblewrap(BaseEnvironment):
    """As in a container, a command goes on running when Harbor stops waiting for it."""

    @staticmethod
    @override
    def type() -> str:
        return "bubblewrap"

    @property
    @override
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities()

    @override
    def _validate_definition(self) -> None:
        """Any task will do, since nothing is built."""

    def _outside(self, path: str) -> Path:
        """Return where a path is on this machine: beneath roots/TRIAL in Harbor's working directory."""
        return Path.cwd() / "roots" / self.trial_paths.trial_dir.name / path.lstrip("/")

    @override
    async def start(self, force_build: bool) -> None:
        for folder in ("app", "tmp", "usr/local", "logs/agent", "logs/verifier", "logs/artifacts"):
            self._outside(folder).mkdir(parents=True)
        for link in ("bin", "lib", "lib64"):
            self._outside(link).symlink_to(f"usr/{link}")

    @override
    async def stop(self, delete: bool) -> None:
        """The root stays, for the test to look at."""

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copy(source_path, self._outside(target_path))

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self._outside(target_dir), dirs_exist_ok=True)

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self._outside(source_path), target_path)

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self._outside(source_dir), target_dir, symlinks=True, dirs_exist_ok=True)

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        process = await asyncio.create_subprocess_exec(
            shutil.which("bwrap") or "bwrap",
            *("--bind", self._outside("/"), "/"),
            *("--ro-bind", "/usr", "/usr"),
            *("--bind", self._outside("/usr/local"), "/usr/local"),
            *("--dev", "/dev"),
            *("--bind", "/proc", "/proc"),
            *("--chdir", cwd or "/app"),
            *("bash", "-c", command),
            env={"PATH": "/usr/local/bin:/usr/bin", "HOME": "/tmp", **(self._merge_env(env) or {})},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        stdout, stderr = await process.communicate()
        return ExecResult(stdout=os.fsdecode(stdout), stderr=os.fsdecode(stderr), return_code=await process.wait())
