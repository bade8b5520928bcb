import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import PASSWORD

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


@pytest.fixture
def visit(live_server, monkeypatch):
    """Opens a page in a browser profile of its own, logged in if a username is given."""
    chromium = os.environ.get("KERNELINDEX_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs chromium on PATH, or KERNELINDEX_TEST_CHROMIUM")
    # Playwright's event loop runs in this thread, which Django takes for asynchronous code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, LOOPBACK_ONLY])

        def open_page(path, username=None, **options):
            page = browser.new_context(base_url=live_server.url, **options).new_page()
            if username:
                page.goto("/accounts/login/")
                page.fill("[name=login]", username)
                page.fill("[name=password]", PASSWORD)
                page.click("main button[type=submit]")
                page.wait_for_url("**/accounts/")
            page.goto(path)
            return page

        yield open_page
        browser.close()
