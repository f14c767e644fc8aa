"""A page of real Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "<img src=x onerror=\"document.title='taken'\"></td></script><script>document.title='taken'</script>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def page():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=QUIET) as browser:
        yield browser.new_page()
