"""Drives the real window with real mouse and key events, and finds things in it through its probe file."""

import contextlib
import os
import pathlib
import subprocess
import time

PATIENCE_SECONDS = float(os.environ.get("WINDOW_PATIENCE", 60))


@contextlib.contextmanager
def virtual_display(size="1500x940"):
    """Yields the name of a new Xvfb display."""
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with open(reader) as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


class Window:
    def __init__(self, program, display, folder, *arguments, **environment):
        self._probe = folder / "probe"
        self._probe.unlink(missing_ok=True)
        self._environment = {
            **os.environ,
            "DISPLAY": display,
            "TRACESCOPE_PROBE": str(self._probe),
            "XDG_CONFIG_HOME": str(folder / "config"),
            **environment,
        }
        self._environment.pop("WAYLAND_DISPLAY", None)
        self.process = subprocess.Popen([program, *map(str, arguments)], env=self._environment, cwd=folder)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def facts(self):
        lines = self._probe.read_text(errors="replace").splitlines() if self._probe.exists() else []
        return dict(line.rsplit("\t", 1) for line in lines)

    def until(self, condition, settled=True):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            facts = self.facts()
            if facts and (not settled or facts["settled"] == "yes") and condition(facts):
                return facts
            assert self.process.poll() is None, "the window closed"
            assert time.monotonic() < deadline, f"the window stayed at {facts}"
            time.sleep(0.002)

    def get(self, name):
        """Waits until the window has settled and reports `name`."""
        return self.until(lambda facts: name in facts)[name]

    def expect(self, name, value):
        self.until(lambda facts: facts.get(name) == value)

    def place(self, name):
        return [int(part) for part in self.get(name).split()]

    def send(self, *events, settled=True):
        frame = int(self.until(lambda facts: True, settled)["frame"])
        subprocess.run(["xdotool", *map(str, events)], env=self._environment, check=True)
        return frame

    def act(self, *events):
        """Sends events, and waits for the window to settle after them."""
        frame = self.send(*events)
        self.until(lambda facts: int(facts["frame"]) > frame)

    def click(self, name, times=1):
        self.act("mousemove", *self.place(name), "click", "--repeat", times, "--delay", 30, 1)

    def drag(self, name, right, down):
        x, y = self.place(name)
        moves = ["sleep", 0.2, "mousemove", x + right, y + down, "sleep", 0.2]
        self.act("mousemove", x, y, "mousedown", 1, *moves, "mouseup", 1)

    def press(self, *keys):
        self.act("key", *keys)

    def type(self, text):
        self.act("type", text)

    def discard_edits_if_asked(self):
        """For a window that was told to quit."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if place := self.facts().get("button:Discard them"):
                subprocess.run(["xdotool", "mousemove", *place.split(), "click", "1"], env=self._environment)
            time.sleep(0.1)

    def quit(self):
        self.send("key", "ctrl+q")
        assert self.process.wait(PATIENCE_SECONDS) == 0


def memory_mib(process_id, field):
    """`field` is VmRSS for now, or VmHWM for the peak."""
    status = pathlib.Path(f"/proc/{process_id}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


def children_of(process_id):
    found = []
    for path in pathlib.Path(f"/proc/{process_id}").glob("task/*/children"):
        with contextlib.suppress(OSError):
            found += map(int, path.read_text().split())
    return found


def wait_until_gone(process_ids):
    def is_running(process_id):
        with contextlib.suppress(OSError):
            return ") Z " not in pathlib.Path(f"/proc/{process_id}/stat").read_text()

    deadline = time.monotonic() + PATIENCE_SECONDS
    while left := list(filter(is_running, process_ids)):
        assert time.monotonic() < deadline, f"the processes {left} were left behind"
        time.sleep(0.01)
