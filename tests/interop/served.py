"""Starts `reigner serve --http` on a free loopback port."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Server:
    url: str
    process: subprocess.Popen[str]


@contextmanager
def served(project: Path, environment: dict[str, str], *flags: str) -> Iterator[Server]:
    command = [os.environ["REIGNER_BIN"], "serve", "--http", "--port", "0", "--json", *flags]
    with subprocess.Popen(
        command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            assert line, f"the server ended with exit code {process.wait()}"
            yield Server(json.loads(line)["url"], process)
        finally:
            process.kill()
