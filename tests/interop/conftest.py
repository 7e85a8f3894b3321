"""Fixtures that run the real binary, named by REIGNER_BIN, with none of the developer's keys or settings."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from registries import Registry, serving

PERSONAL = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "REIGNER_", "OTEL_", "COSIGN_", "SIGSTORE_")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--install", action="store_true", help="also test `cargo install`, a release build")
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
    asked = {*config.getoption("--live"), *(name for name in ["install", "llama"] if config.getoption(name))}
    unasked = [item for item in items if any(m.args[0] not in asked for m in item.iter_markers("opt_in"))]
    config.hook.pytest_deselected(items=unasked)
    items[:] = [item for item in items if item not in unasked]


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """The variables that every command runs under. They share one cache, so a component compiles once."""
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(PERSONAL)}
    scratch = tmp_path_factory.mktemp("user")
    return kept | {
        # Where the end-to-end tests have already compiled the bundled plugins.
        "XDG_CACHE_HOME": str(Path(os.environ["REIGNER_BIN"]).resolve().parents[1] / "tmp/cache"),
        "REIGNER_HOME": str(scratch / "home"),
        "DOCKER_CONFIG": str(scratch / "docker"),
        "no_proxy": "localhost,127.0.0.1",
    }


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


@pytest.fixture
def call(reigner, project):
    """Runs one tool in `project`, and returns its result."""

    def run(tool, /, code=0, env=None, **args):
        done = reigner("tool", "call", tool, json.dumps(args), cwd=project, env=env, code=code)
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium, for one file's tests. No longer, because Playwright takes over the thread's event loop."""
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH; tests/interop/setup.sh installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="session")
def guests() -> Path:
    """The components in `tests/guests`, built as the end-to-end tests build them."""
    target = Path(os.environ["REIGNER_BIN"]).resolve().with_name("guests")
    subprocess.run(
        ["cargo", "build", "--release", "--locked", "--target", "wasm32-wasip2"],
        cwd=Path(__file__).parents[1] / "guests",
        env=os.environ
        | {"CARGO_TARGET_DIR": str(target), "CARGO_ENCODED_RUSTFLAGS": "-Ctarget-feature=+simd128"},
        check=True,
    )
    return target / "wasm32-wasip2/release"


@pytest.fixture(scope="session")
def courier(guests: Path) -> Path:
    return guests / "courier.wasm"


@pytest.fixture(scope="session")
def authority(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`ca.pem`. Beside it is `server.pem`, which it signed for `localhost` and `api.invalid`."""
    folder = tmp_path_factory.mktemp("authority")
    (folder / "empty.cnf").write_text("[req]\ndistinguished_name = name\n[name]\n")
    new = "openssl req -config empty.cnf -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for rest in [
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext basicConstraints=critical,CA:TRUE",
        "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=DNS:localhost,DNS:api.invalid -addext extendedKeyUsage=serverAuth",
    ]:
        subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True)
    return folder / "ca.pem"


@pytest.fixture
def registry(tmp_path: Path) -> Iterator[Registry]:
    """An empty registry that is open to all."""
    with serving(tmp_path / "registry") as registry:
        yield registry


@pytest.fixture(scope="session")
def plugin(reigner, courier: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`courier` 1.0.0, with a manifest that asks for nothing."""
    folder = tmp_path_factory.mktemp("plugin")
    (folder / "plugin.toml").write_text(
        'name = "courier"\nversion = "1.0.0"\ndescription = "Sends requests."\n'
    )
    reigner("plugin", "pack", courier, "-o", "courier.wasm", cwd=folder)
    return folder / "courier.wasm"
