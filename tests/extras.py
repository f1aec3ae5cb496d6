"""What some tests need beyond pip. `.ci/install-extras` installs it."""

import os
import shutil
from importlib.util import find_spec

import pytest


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}: run .ci/install-extras")


def require_parsers():
    for package in ("spacy", "en_core_web_sm", "zh_core_web_sm"):
        require(find_spec(package), package)


def start_browser(profile):
    require(find_spec("selenium") and shutil.which("chromium") and shutil.which("chromedriver"), "Chromium")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={profile}", "--window-size=1360,800"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    for flag in flags:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
