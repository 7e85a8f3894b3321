"""Signing in: npm's `oidc-provider`, real Chromium, the MCP SDK's client, and two servers behind nginx."""

import asyncio
import base64
import json
import queue
import ssl
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.sync_api import Browser, Page, expect

from loopback import free_port
from proxy import nginx
from rounds import LIBRARY_TOOLS, configure
from scripted import PATIENCE, until
from served import served
from web import Site, visiting


@dataclass
class Provider:
    process: subprocess.Popen[str]
    public_url: str
    issuer: str = ""

    def change_key(self) -> None:
        print(self.public_url, file=self.process.stdin, flush=True)
        self.issuer = self.process.stdout.readline().strip()
        assert self.issuer, "the provider did not start; tests/interop/setup.sh installs it"

    def post(self, path: str, client: str, **form: str) -> httpx.Response:
        reply = httpx.post(f"{self.issuer}{path}", auth=(client, "secret"), data=form, trust_env=False)
        return reply.raise_for_status()

    def token(self, client: str, audience: str) -> str:
        reply = self.post("/token", client, grant_type="client_credentials", resource=audience)
        return reply.json()["access_token"]


@dataclass
class Company:
    url: str
    project: Path
    provider: Provider
    server: subprocess.Popen[str]
    tls: ssl.SSLContext

    def me(self, **headers: str) -> httpx.Response:
        return httpx.get(
            f"{self.url}/me", headers=headers, verify=self.tls, trust_env=False, timeout=PATIENCE
        )

    def holder(self, token: str) -> httpx.Response:
        return self.me(Authorization=f"Bearer {token}")


@pytest.fixture(scope="module")
def company(reigner, environment, authority, tmp_path_factory) -> Iterator[Company]:
    project = tmp_path_factory.mktemp("company") / "project"
    reigner("init", project, "--recipe", "document_qa", "--model", "offline")
    (project / "library/raw/hr").mkdir()
    (project / "library/raw/hr/pay.md").write_text("The director's salary is $91,000.\n")
    (project / "library/raw/fees.md").write_text("Membership costs $48 a year.\n")
    (project / ".env").write_text("OIDC_SECRET='s3cret +/='\n")
    reigner("ingest", cwd=project)
    port = free_port()
    url = f"https://localhost:{port}"
    command = ["node", Path(__file__).with_name("oidc") / "provider.js"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        provider = Provider(process, url)
        provider.change_key()
        client = {"client_id": "reigner", "client_secret_env": "OIDC_SECRET"}
        configure(
            project,
            tools=LIBRARY_TOOLS,
            access=[{"path": "hr/**", "groups": ["hr"]}],
            server={"oidc": {"issuer": provider.issuer, "public_url": url, **client}},
        )
        with (
            served(project, environment) as first,
            served(project, environment) as second,
            nginx(port, authority, first.url, second.url),
        ):
            yield Company(url, project, provider, first.process, ssl.create_default_context(cafile=authority))


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1360, "height": 900}, ignore_https_errors=True) as context:
        yield context.new_page()


def log_in(page: Page, name: str) -> None:
    """Fills in the provider's two forms."""
    page.locator("[name=login]").fill(name)
    page.locator("[name=password]").fill("any")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()


def test_people_sign_in_and_out_with_their_groups(company: Company, page: Page, reigner):
    site = Site(page, company.server)
    begin = site.button("Use your organisation's account")
    account = page.get_by_role("region", name="Signed in")
    documents = page.get_by_role("list", name="Documents")

    page.goto(f"{company.url}/auth/callback?state=begun-elsewhere&code=any")
    expect(page.get_by_text("began in another browser")).to_be_visible()
    site.photograph("sign-in")
    begin.click()
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_text("did not succeed")).to_be_visible()
    begin.click()
    log_in(page, "ann")
    expect(account).to_contain_text("ann@example.com")
    expect(account).to_contain_text("admins, hr")
    expect(site.ask("What is the director's salary?")).to_contain_text("91,000")
    site.photograph("signed-in")

    [cookie] = page.context.cookies(company.url)
    assert cookie["name"].startswith("__Host-") and cookie["httpOnly"] and cookie["secure"]
    copied = f"{cookie['name']}={cookie['value']}"
    assert [company.me(Cookie=f"other=1; {copied}").status_code for _ in range(2)] == [200, 200]
    assert company.me(Cookie=copied, Origin="https://other.example").status_code == 403
    site.button("Sign out").click()
    site.button("Yes, sign me out").click()
    expect(begin).to_be_visible()
    assert [company.me(Cookie=copied).status_code for _ in range(2)] == [401, 401]

    company.provider.change_key()
    page.goto(f"{company.url}/#/library")
    begin.click()
    log_in(page, "bob")
    expect(account).to_contain_text("bob@example.com")
    expect(documents.get_by_role("listitem")).to_have_count(1)
    expect(documents).to_contain_text("fees.md")
    reigner("user", "remove", "bob@example.com", cwd=company.project)
    expect(begin).to_be_visible()

    asked = json.loads(
        reigner("record", "--user", "ann@example.com", cwd=company.project).stdout.split("\n")[0]
    )
    assert (asked["user"], asked["action"]) == (f"{company.provider.issuer}#ann", "ask")


def test_an_access_token_must_be_live_signed_and_meant_for_this_server(company: Company, reigner):
    provider = company.provider
    for kind in ["jwt", "opaque"]:
        for audience, status in [(company.url, 200), (f"{company.url}/mcp", 200), (f"{company.url}/x", 401)]:
            reply = company.holder(provider.token(kind, audience))
            assert reply.status_code == status, (kind, audience, reply.text)
    jwt = provider.token("jwt", company.url)
    assert company.holder(jwt).json()["user"]["groups"] == ["programs"]

    def encoded(fields: dict[str, object]) -> str:
        return base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip("=")

    header, claims, signature = jwt.split(".")
    promoted = encoded(json.loads(base64.urlsafe_b64decode(f"{claims}==")) | {"groups": ["hr"]})
    unsigned = [f"{encoded({'alg': alg})}.{claims}." for alg in ["none", "HS256"]]
    anonymous = provider.token("opaque-anonymous", company.url)
    for wrong in [f"{header}.{promoted}.{signature}", *unsigned, anonymous, "mistyped"]:
        assert company.holder(wrong).status_code == 401, wrong
    brief = provider.token("jwt-brief", company.url)
    until(lambda: "Expired" in company.holder(brief).text, lambda: "it never expired")

    provider.change_key()
    for token, status in [(provider.token("jwt", company.url), 200), (jwt, 401)]:
        assert [company.holder(token).status_code for _ in range(2)] == [status, status]
    local = reigner("user", "add", "script", cwd=company.project).stdout.strip()
    assert company.holder(local).json()["user"]["id"] == "script"


def test_a_revoked_opaque_token_stops_at_once(company: Company):
    token = company.provider.token("opaque", company.url)
    assert company.holder(token).json()["user"]["groups"] == ["programs"]
    company.provider.post("/token/revocation", "opaque", token=token)
    assert company.holder(token).status_code == 401


class Memory:
    """What an MCP client keeps between requests."""

    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.mark.parametrize("kind", ["jwt", "opaque"])
def test_an_mcp_client_finds_the_provider_by_itself(company: Company, page: Page, kind: str):
    # Any page on loopback will do, since the test reads its address.
    callback = f"{company.provider.issuer}/done"
    to_open, came_back = queue.Queue(), queue.Queue()

    async def redirect(url: str) -> None:
        to_open.put(url)

    async def result() -> AuthorizationCodeResult:
        return AuthorizationCodeResult(**came_back.get(timeout=PATIENCE))

    async def search() -> str:
        about = OAuthClientMetadata(
            client_name=kind,
            redirect_uris=[callback],
            grant_types=["authorization_code"],
            token_endpoint_auth_method="none",
        )
        url = f"{company.url}/mcp"
        auth = OAuthClientProvider(url, about, Memory(), redirect, result)
        async with (
            httpx2.AsyncClient(auth=auth, verify=company.tls, trust_env=False, timeout=PATIENCE) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            return str(await client.call_tool("bm25_search", {"query": "salary"}))

    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        found = pool.submit(asyncio.run, search())
        until(lambda: found.done() or not to_open.empty(), lambda: "the client opened no browser")
        assert not found.done(), found.result()
        page.goto(to_open.get())
        log_in(page, "ann")
        page.wait_for_url(f"{callback}?*")
        came_back.put(dict(parse_qsl(urlsplit(page.url).query)))
        assert "91,000" in found.result()


def test_the_page_shows_a_tokens_user_and_budget(browser: Browser, project: Path, environment, reigner):
    (project / "library/raw/fees.md").write_text("Membership costs $48 a year.\n")
    reigner("ingest", cwd=project)
    with (project / "reigner.yaml").open("a") as config:
        config.write("\nserver: { daily_budget: { runs: 1 } }\n")
    names = ["<b>Ann</b>", "Bob"]
    ann, bob = (reigner("user", "add", name, cwd=project).stdout.strip() for name in names)
    with visiting(browser, project, environment) as site:
        account = site.page.get_by_role("region", name="Signed in")
        field = site.page.get_by_label("Token", exact=True)
        field.fill(ann)
        field.press("Enter")
        expect(account).to_contain_text(names[0])
        site.ask("What does membership cost?")
        expect(account).to_contain_text("Today: 1 of 1 run")
        site.send("And next year?")
        expect(site.page.get_by_role("alert").first).to_contain_text("Your daily budget")

        reigner("user", "remove", names[0], cwd=project)
        site.button("Library").click()
        field.fill(bob)
        field.press("Enter")
        expect(account).to_contain_text("Bob")
        expect(site.page.get_by_text("What does membership cost?")).to_have_count(0)
        expect(site.box).to_have_value("")
        site.button("Sign out").click()
        expect(field).to_be_visible()
        assert site.page.evaluate("sessionStorage.length") == 0
