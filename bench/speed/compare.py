#!/usr/bin/env python3
"""Times faultline's interpreter against Dafny's Python translation.

Needs `dafny` on PATH and a release build. Both sides are timed as whole processes; the
translation itself is not timed. Exits with 1 if the two print different results.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent


def run(command: list[str]) -> str:
    """Returns what the command prints, or exits with the reason why it failed."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot start {command[0]}: {error}")
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def measure(command: list[str], runs: int) -> tuple[float, set[str]]:
    """Returns the median of the wall-clock seconds, and the distinct outputs."""
    seconds, outputs = [], set()
    for _ in range(runs):
        start = time.perf_counter()
        outputs.add(run(command))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    release = HERE.parent.parent / "target" / "release" / "faultline"
    parser.add_argument("--faultline", default=str(release), help="the binary to time")
    parser.add_argument("--runs", type=int, default=5, help="runs of each program")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    print(f"{'program':<12}{'faultline':>11}{'Python':>11}{'ratio':>8}")
    for program in sorted(HERE.glob("*.dfy")):
        native = [arguments.faultline, "tests", str(program), "--run", "Main"]
        ours, our_outputs = measure(native, arguments.runs)
        with tempfile.TemporaryDirectory() as folder:
            target = str(Path(folder) / "program")
            options = ["--no-verify", "--include-runtime", "--output", target]
            run(["dafny", "translate", "py", *options, str(program)])
            translated = [sys.executable, f"{target}-py"]
            theirs, their_outputs = measure(translated, arguments.runs)
        if our_outputs != their_outputs:
            sys.exit(f"{program.name}: printed {our_outputs}, not {their_outputs}")
        print(f"{program.stem:<12}{ours:>9.2f} s{theirs:>9.2f} s{theirs / ours:>7.1f}x")


if __name__ == "__main__":
    main()
