"""Fixtures that run the real binary, named by REIGNER_BIN, with none of the developer's keys or settings."""

import os
import subprocess

import pytest

PERSONAL = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "REIGNER_", "OTEL_")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--llama", action="store_true", help="also run the test against llama.cpp")
    parser.addoption(
        "--live",
        action="append",
        default=[],
        choices=["openai", "anthropic", "gemini"],
        help="also run the test against this vendor's API, which costs money",
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Deselects each test marked `opt_in(NAME)` that no option asks for."""
    asked = {*config.getoption("--live"), *(["llama"] if config.getoption("--llama") else [])}
    unasked = [item for item in items if any(m.args[0] not in asked for m in item.iter_markers("opt_in"))]
    config.hook.pytest_deselected(items=unasked)
    items[:] = [item for item in items if item not in unasked]


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """The variables that every command runs under. They share one cache, so a component compiles once."""
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(PERSONAL)}
    scratch = tmp_path_factory.mktemp("user")
    kept.setdefault("XDG_CACHE_HOME", str(scratch / "cache"))
    return kept | {"REIGNER_HOME": str(scratch / "home"), "no_proxy": "localhost,127.0.0.1"}


@pytest.fixture(scope="session")
def reigner(environment):
    """Runs the binary, and asserts its exit code unless `code` is None."""

    def run(*args, cwd=None, env=None, code=0):
        command = [os.environ["REIGNER_BIN"], *map(str, args)]
        done = subprocess.run(
            command,
            cwd=cwd,
            env=environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return run


@pytest.fixture
def project(reigner, tmp_path):
    """A new `document_qa` project with the offline model and no documents."""
    folder = tmp_path / "project"
    reigner("init", folder, "--recipe", "document_qa", "--model", "offline")
    return folder
