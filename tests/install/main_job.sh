#!/usr/bin/env bash
# What every install must do: trace a lesson, open it in the window, and export it. Usage: main_job.sh PROGRAM LESSONS
set -euo pipefail
cd "$(mktemp -d)"
"$1" trace "$2/04_name_scopes.py" -o lesson.tftrace | grep hidden/MatMul > /dev/null
"$1" export lesson.tftrace -o lesson.svg
grep -q '>hidden<' lesson.svg
TRACESCOPE_PROBE=probe xvfb-run -a -s '-screen 0 1500x940x24' "$1" view "$2/04_name_scopes.py" --screenshot window.png
grep -q '^box:hidden' probe
rm -r "$PWD"
echo "$1: traced, drawn and exported"
