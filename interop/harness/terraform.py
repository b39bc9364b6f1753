"""Real Terraform or OpenTofu, on a scratch copy of a configuration and with local providers."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from harness import paths, process, wait
from harness.backends import Backend

Program = Literal["terraform", "tofu"]


class Terraform:
    def __init__(
        self,
        program: Program,
        fixture: str | Path,
        backend: Backend,
        folder: Path,
        env: process.Env,
    ) -> None:
        """Copies `fixture`, a path from tests/fixtures, and runs `init` on it with `backend`."""
        self.backend = backend
        self._folder = folder
        self.root = root = folder / "root"
        shutil.copytree(paths.FIXTURES / fixture, root, ignore=_not_configuration)
        block = {"terraform": {"backend": {backend.kind: dict(backend.settings)}}}
        (root / "backend.tf.json").write_text(json.dumps(block))

        executable = paths.conda("bin", program)
        self._command: process.Command = [executable, f"-chdir={root}"]
        self._env = {
            **env,
            **backend.env,
            "CHECKPOINT_DISABLE": "1",
            "TF_CLI_ARGS": "-no-color",
            "TF_IN_AUTOMATION": "1",
            "TF_INPUT": "0",
        }
        self.run("init", f"-plugin-dir={_mirror(executable, folder / 'mirror', self._env)}")

    def run(self, *args: str) -> str:
        return process.run([*self._command, *args], self._env).stdout

    def failing(self, *args: str) -> str:
        """Standard output and standard error together."""
        done = process.run([*self._command, *args], self._env, expect=1)
        return done.stdout + done.stderr

    def shell(self, line: str, folder: Path | None = None) -> None:
        """Runs a command line as somebody would paste it, and answers its prompt."""
        path = f"{paths.conda('bin')}{os.pathsep}{self._env['PATH']}"
        env = {**self._env, "PATH": path, "TF_CLI_ARGS_apply": "-auto-approve"}
        process.run(["sh", "-c", line], env, folder=folder or self.root)

    def version(self) -> str:
        return self.run("version").splitlines()[0]

    def adopt(self, other: "Terraform") -> None:
        """Writes the state of `other` to this backend, which is much quicker than a first apply."""
        self.push(other.run("state", "pull"))

    def push(self, state: str) -> None:
        file = self._folder / "pushed.tfstate"
        file.write_text(state)
        self.run("state", "push", "-force", str(file))

    @contextmanager
    def applying(self, *args: str) -> Iterator[None]:
        """Keeps an apply at its prompt, where it holds the lock, and then lets it succeed."""
        log, env = self._folder / "apply.log", {**self._env, "TF_INPUT": "1"}
        command = [*self._command, "apply", *args]
        with (
            log.open("wb") as output,
            subprocess.Popen(
                command, env=env, stdin=subprocess.PIPE, stdout=output, stderr=output
            ) as apply,
        ):
            wait.until(f"the prompt in {log}", lambda: "Enter a value" in log.read_text())
            yield
            apply.communicate(b"yes\n", timeout=60)
        assert apply.returncode == 0, log.read_text()

    def apply(self, *args: str) -> str:
        """Returns the counts, such as `0 added, 1 changed, 0 destroyed`."""
        # The provider waits about 15 s after each DNS change, so they all have to wait at once.
        output = self.run("apply", "-auto-approve", "-parallelism=40", *args)
        return output.partition("Apply complete! Resources: ")[2].partition(".")[0]


def _mirror(executable: Path, folder: Path, env: process.Env) -> Path:
    """Links the installed providers under the host name where this program looks for them."""
    folder.mkdir()
    (folder / "main.tf").write_text('provider "aws" {}\n')
    needed = process.run([executable, f"-chdir={folder}", "providers"], env).stdout
    [host] = re.findall(r"provider\[([^/]+)/", needed)
    [installed] = paths.conda("plugins").iterdir()
    shutil.copytree(installed, folder / host, copy_function=os.symlink)
    return folder


def _not_configuration(_folder: str, names: list[str]) -> list[str]:
    """A fixture's recorded state holds ids that mean nothing to a fresh cloud."""
    return [name for name in names if ".tfstate" in name or name.startswith(".terraform")]
