"""The dashboard in a real browser."""

import csv
import json
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright

from harness import nginx, wait, zonedrift
from harness.aws import Aws
from harness.deploy import EMPTY_STATE
from harness.fence import Fence
from harness.transcript import heading, say
from harness.zonedrift import Daemon

TOKEN = "the-dashboard-token"
MARKUP = "<img src=x onerror=alert(1)></code><script>alert(2)</script>"
FORMULA = "=1+cmd|calc!A0"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]

expect.set_options(timeout=60_000)


@dataclass(frozen=True)
class Site:
    """A daemon that watches a zone of its own, in which `www` has drifted."""

    daemon: Daemon
    zone: str
    zone_id: str
    state: Path

    @property
    def url(self) -> str:
        return self.daemon.server.url


@pytest.fixture(scope="module")
def browser(tool_fence: Fence) -> Iterator[Browser]:
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, f"none of {BROWSERS} is on PATH; run the suite with scripts/interop"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-quic"], env={**tool_fence.env}
        )


@pytest.fixture
def site(aws: Aws, fence: Fence, tmp_path: Path) -> Iterator[Site]:
    zone = f"{uuid.uuid4().hex[:8]}.test"
    created = aws.route53.create_hosted_zone(Name=zone, CallerReference=zone)
    zone_id = created["HostedZone"]["Id"].removeprefix("/hostedzone/")
    aws.upsert(zone, f"www.{zone}", "A", 300, ["192.0.2.66"])
    aws.upsert(zone, f"stray.{zone}", "A", 300, ["192.0.2.7"])
    attributes = {"zone_id": zone_id, "fqdn": f"www.{zone}", "type": "A", "ttl": 300}
    resource = {
        "mode": "managed",
        "type": "aws_route53_record",
        "name": "www",
        "provider": 'provider["hashicorp/aws"]',
        "instances": [{"attributes": {**attributes, "records": ["192.0.2.1"]}}],
    }
    state = tmp_path / "main.tfstate"
    state.write_text(json.dumps({"version": 4, "lineage": zone, "resources": [resource]}))
    env = {**fence.env, **aws.env, "ZONEDRIFT_API_TOKEN": TOKEN}
    with zonedrift.serve(str(state), env, tmp_path) as daemon:
        yield Site(daemon, zone, zone_id, state)
    assert fence.refused == []


@pytest.fixture
def page(browser: Browser, site: Site) -> Iterator[Page]:
    """Fails the test on a console error, a script error, a dialog or a request to elsewhere."""
    complaints: list[str] = []
    requests: list[str] = []

    def hear(message: ConsoleMessage) -> None:
        # Chromium logs the sign-in page's own status, and each poll of a stopped daemon.
        is_due = any(cause in message.text for cause in ["status of 401", "net::ERR_CONNECTION"])
        if message.type in {"error", "warning"} and not is_due:
            complaints.append(message.text)

    with browser.new_context(base_url=site.url) as context:
        page = context.new_page()
        page.on("console", hear)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: complaints.append(f"a dialog: {dialog.message}"))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert complaints == []
    assert [url for url in requests if not url.startswith(f"{site.url}/")] == []


def sign_in(page: Page, path: str) -> None:
    page.goto(path)
    page.get_by_label("API token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_signing_in_filtering_and_silencing_while_the_page_updates(
    page: Page, site: Site, aws: Aws
) -> None:
    heading("The dashboard in Chromium")
    sign_in(page, "/findings?sort=name")
    expect(page).to_have_url("/findings?sort=name")
    assert page.evaluate("document.cookie") == ""
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()

    names = page.locator("#results a.name")
    expect(names).to_have_text([f"stray.{site.zone} A", f"www.{site.zone} A"])
    page.get_by_label("Kind").select_option("changed")
    page.get_by_role("button", name="Filter").click()
    expect(page).to_have_url("/findings?kind=changed&sort=name")
    names.click()
    marks = page.locator("#difference mark")
    expect(marks).to_have_text(["1", "66"])
    say("chromium", "signed in, filtered, and opened a finding")

    page.set_viewport_size({"width": 1280, "height": 400})
    page.get_by_label("Duration").select_option("3d")
    page.get_by_label("Reason").fill("Planned ")
    scrolled = page.evaluate("scrollY")
    aws.upsert(site.zone, f"www.{site.zone}", "A", 300, ["192.0.2.77"])
    expect(marks).to_have_text(["1", "77"])
    assert page.evaluate("scrollY") == scrolled > 0
    expect(page.get_by_label("Duration")).to_have_value("3d")
    page.keyboard.type("move")
    page.keyboard.press("Enter")
    expect(page.locator(".notice", has_text="Planned move")).to_contain_text("Silenced by default")
    say("chromium", "saw the record change again while typing, and silenced it")

    page.get_by_role("link", name="Silences").click()
    expect(page.locator("#results")).to_contain_text("in 3 days")
    page.get_by_role("button", name="End silence").click()
    expect(page.get_by_text("Nothing is silenced")).to_be_visible()

    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#coverage")).to_contain_text("Everything was read and compared")
    site.state.write_text("not a state")
    expect(page.locator("#coverage")).to_contain_text("cannot read 1 of")
    assert site.daemon.server.terminate() == 0
    expect(page.locator("#connection")).to_contain_text("Connection lost")
    say("chromium", "saw a source go blind, and the daemon stop")


def test_markup_and_formulas_stay_text(page: Page, site: Site, aws: Aws) -> None:
    sign_in(page, f"/zones/{site.zone_id}")
    aws.route53.change_resource_record_sets(
        HostedZoneId=site.zone_id,
        ChangeBatch={
            "Changes": [
                {
                    "Action": "CREATE",
                    "ResourceRecordSet": {
                        "Name": f"hostile.{site.zone}",
                        "Type": "TXT",
                        "TTL": 300,
                        "SetIdentifier": FORMULA,
                        "Weight": 1,
                        "ResourceRecords": [{"Value": f'"{MARKUP}"'}],
                    },
                }
            ]
        },
    )
    # First as a live update, and then in a page of its own.
    row = page.get_by_role("row").filter(has_text=MARKUP)
    row.get_by_role("link", name="Unmanaged").click()
    expect(page.locator("#difference")).to_contain_text(MARKUP)
    expect(page.locator("main :is(img, script)")).to_have_count(0)

    page.goto("/findings?status=any&q=hostile")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    [exported] = csv.DictReader(download.value.path().read_text().splitlines())
    assert exported["set_identifier"] == f"'{FORMULA}"
    assert MARKUP in exported["actual"]


def test_a_phone_without_script_can_do_it_all(browser: Browser, site: Site) -> None:
    with browser.new_context(
        base_url=site.url, java_script_enabled=False, viewport={"width": 360, "height": 740}
    ) as context:
        page = context.new_page()
        sign_in(page, "/findings?status=any")
        link = page.get_by_role("link", name=f"www.{site.zone}")
        wait.until("the finding", lambda: page.reload() and link.count())
        link.click()
        page.get_by_label("Reason").fill("From bed")
        page.get_by_role("button", name="Silence", exact=True).click()
        expect(page.locator(".notice", has_text="From bed")).to_be_visible()

        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.get_by_role("button", name="Dark").click()
        expect(page.locator("body")).not_to_have_css("background-color", light)
        for path in [page.url, "/", "/findings", "/sources", "/silences", f"/zones/{site.zone_id}"]:
            page.goto(path)
            assert page.evaluate("document.documentElement.scrollWidth") == 360, path

        page.get_by_role("button", name="Sign out").click()
        page.goto("/")
        expect(page.get_by_label("API token")).to_be_visible()


def test_going_back_clicking_twice_and_copying(page: Page, site: Site) -> None:
    sign_in(page, "/findings?sort=name")
    names = page.locator("#results a.name")
    expect(names).to_have_count(2)
    page.get_by_label("Kind").select_option("changed")
    page.get_by_label("Search").fill("WWW.")
    page.get_by_role("button", name="Filter").click()
    expect(names).to_have_count(1)
    page.go_back()
    expect(names).to_have_count(2)
    expect(page.get_by_label("Kind")).to_have_value("")
    expect(page.get_by_label("Search")).to_have_value("")

    page.goto("/findings?sort=name&limit=1")
    for link, position, name in [("Next", "2\u20132", "www"), ("Previous", "1\u20131", "stray")]:
        page.get_by_role("link", name=f"{link} page").click()
        expect(page.locator("#pager")).to_contain_text(f"{position} of 2")
        expect(names).to_contain_text(name)

    names.click()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").first.click()
    command = page.locator(".command").first.text_content()
    wait.until("the copy", lambda: page.evaluate("navigator.clipboard.readText()") == command)

    # Both requests are sent, as they are when a server is slower than a double click.
    send_twice = """form => Promise.all([1, 2].map(async () =>
        (await fetch(form.action, {
            method: "POST", body: new URLSearchParams(new FormData(form))
        })).status))"""
    page.get_by_label("Reason").fill("Planned")
    assert page.locator("#silence").evaluate(send_twice) == [200, 200]
    expect(page.get_by_role("button", name="End silence")).to_have_count(1)
    assert page.locator("form[action$='/end']").evaluate(send_twice) == [200, 200]
    expect(page.locator("#timeline")).to_contain_text("Silence ended")

    # The second click of a slow double click lands on the next page, on the next row.
    for reason in ["One", "Two"]:
        page.get_by_label("Reason").fill(reason)
        page.get_by_role("button", name="Silence", exact=True).click()
        expect(page.locator(".notice", has_text=reason)).to_be_visible()
    page.clock.set_fixed_time(0)
    page.goto("/silences")
    buttons = page.get_by_role("button", name="End silence")
    for _ in range(2):
        buttons.first.click()
        page.wait_for_load_state()
        expect(buttons).to_have_count(1)
    page.reload()
    expect(buttons).to_have_count(1)


def test_a_record_that_is_still_wrong_never_turns_green(page: Page, site: Site, aws: Aws) -> None:
    sign_in(page, "/findings?kind=changed")
    page.locator("#results a.name").click()
    page.get_by_label("Note").fill("Looking")
    page.context.clear_cookies()
    page.get_by_role("button", name="I am on it").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    page.get_by_label("API token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_label("Note").fill("Looking")
    page.get_by_role("button", name="I am on it").click()
    expect(page.locator("#acknowledged")).to_contain_text("Looking")

    aws.delete(site.zone, [each for each in aws.records(site.zone) if each["Name"][:3] == "www"])
    expect(page.locator("#summary .badge")).to_have_text("Replaced")
    expect(page.locator("#summary.ok")).to_have_count(0)
    page.locator("#successor a").click()
    expect(page.locator("#summary")).to_contain_text("Missing")
    page.locator("#where").get_by_role("link", name=site.zone).click()
    expect(page.get_by_role("row").filter(has_text="www")).to_contain_text("Not in the zone")


def test_a_state_that_vanishes_from_s3_is_retired_behind_a_proxy_that_ends_tls(
    browser: Browser, site: Site, aws: Aws, fence: Fence, tmp_path: Path
) -> None:
    bucket, folder = f"states-{site.zone}", tmp_path / "second"
    folder.mkdir()
    aws.s3.create_bucket(Bucket=bucket)
    aws.s3.put_object(Bucket=bucket, Key="dns.tfstate", Body=site.state.read_bytes())
    aws.s3.put_object(Bucket=bucket, Key="empty.tfstate", Body=EMPTY_STATE.encode())
    env = {**fence.env, **aws.env, "ZONEDRIFT_API_TOKEN": TOKEN}
    with (
        zonedrift.serve(f"s3://{bucket}/*.tfstate", env, folder) as daemon,
        nginx.ending_tls(daemon.server.url, folder, fence.env) as url,
        browser.new_context(base_url=url, ignore_https_errors=True) as context,
    ):
        page = context.new_page()
        sign_in(page, "/findings")
        assert [cookie.get("secure") for cookie in context.cookies()] == [True]
        expect(page.locator("#results a.name")).to_have_count(2)

        aws.s3.delete_object(Bucket=bucket, Key="dns.tfstate")
        expect(page.locator("#results .tag")).to_have_text(["stale", "stale"])
        page.get_by_role("link", name="Incomplete view").click()
        expect(page.locator("#results")).to_contain_text("the state has vanished")
        page.get_by_role("link", name="Retire").click()
        expect(page.locator("#retire")).to_contain_text(f"({site.zone_id}) will no longer be")
        page.get_by_role("button", name="Retire this state").click()

        expect(page).to_have_url(f"{url}/sources")
        expect(page.locator("#sight")).to_have_text("Watching")
        expect(page.locator("#results .name")).to_have_count(2)
        page.goto("/findings?status=resolved")
        expect(page.locator("#results .badge")).to_have_text(["Not watched", "Not watched"])
