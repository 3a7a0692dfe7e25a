"""Measures how soon a profile of a million events opens, and how fast its timeline pans."""

import graphs
import profile_format
from beside_tensorflow import output_of, wall_seconds
from window_driver import Window
from wire_format import event, field

OPS, STEPS, THREADS = 5_000, 200, 4


def measure(program, display, folder):
    logs = folder / "logs"
    profiles = logs / "plugins/profile/1"
    profiles.mkdir(parents=True)
    (folder / "timed.pb").write_bytes(b"".join(graphs.scoped(OPS)))
    (logs / "events.out.tfevents.1").write_bytes(event(field(4, (folder / "timed.pb").read_bytes())))
    labels = [":".join(line.split()[:2]) for line in output_of([program, "ops", folder / "timed.pb"]).splitlines()][
        :OPS
    ]
    events = [(label, 3 * (step * OPS + index), 9) for step in range(STEPS) for index, label in enumerate(labels)]
    threads = {f"worker/{thread}": events[thread::THREADS] for thread in range(THREADS)}
    (profiles / "host.xplane.pb").write_bytes(profile_format.xspace(threads))
    seconds = min(wall_seconds([program, "summary", logs]) for _ in range(5))
    frames = []
    with Window(program, display, folder, logs) as window:
        for _ in range(8):
            window.drag("timeline-rows", 60, 0)
            frames.append(float(window.get("slowest-frame-ms")))
            window.act("click", "--repeat", 6, "--delay", 5, 4)
    print(f"a profile of {len(events):,} events: summary {seconds:.2f} s; slowest frame {max(frames):.1f} ms")
