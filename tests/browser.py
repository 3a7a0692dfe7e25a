"""Headless Chromium and Firefox, kept off the network."""

import contextlib
import json
import os
import pathlib
import shutil
import socket
import subprocess
import tempfile
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)
FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
}
# Selenium's names for the commands that the tests use, where Marionette's differ by more than a capital.
MARIONETTE_NAMES = {
    "get": "Navigate",
    "goBack": "Back",
    "getCurrentUrl": "GetCurrentURL",
    "clickElement": "ElementClick",
    "clearElement": "ElementClear",
    "sendKeysToElement": "ElementSendKeys",
    "findChildElement": "FindElement",
    "w3cExecuteScript": "ExecuteScript",
    "w3cGetActiveElement": "GetActiveElement",
    "actions": "PerformActions",
    "screenshot": "TakeScreenshot",
}


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*QUIET.split(), "window-size=1300,850", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        yield browser


class Marionette:
    """Takes Selenium's commands to Firefox's own server, since Debian has no geckodriver to do that."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def execute(self, command, parameters):
        name = MARIONETTE_NAMES.get(command, command[0].upper() + command[1:])
        if command == "findChildElement":
            parameters["element"] = parameters["id"]
        message = json.dumps([0, 1, "WebDriver:" + name, {} if command == "newSession" else parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            return {"status": 500, "value": json.dumps({"value": error})}
        return result if isinstance(result, dict) and list(result) == ["value"] else {"value": result}


@contextlib.contextmanager
def firefox():
    with tempfile.TemporaryDirectory() as profile:
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in FIREFOX_PREFERENCES.items()
        ]
        pathlib.Path(profile, "user.js").write_text("".join(lines))
        command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
        quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": {**os.environ, "HOME": profile}}
        with subprocess.Popen(command, **quietly) as process:
            try:
                port, deadline = pathlib.Path(profile, "MarionetteActivePort"), time.monotonic() + 120
                while not (port.exists() and port.read_text()):
                    assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                    time.sleep(0.05)
                with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                    browser = webdriver.Remote(
                        Marionette(connection.makefile("rwb")), options=webdriver.FirefoxOptions()
                    )
                    browser._is_remote = False
                    browser.set_window_size(1300, 850)
                    yield browser
            finally:
                process.terminate()
