"""A LAMMPS that runs a block of steps when asked, and is stopped in between.

A machine's speed drifts by more than a small bias costs. Two runs that take short turns see the same drift.
"""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def taking_turns(lmp: list[str], script: str, bias_file: str) -> Iterator[Callable[[int], float]]:
    """Gives a function that runs so many steps, and returns the time of one in us."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            ["stdbuf", "--output=L", *lmp, "-log", "none"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process,
    ):
        ranks: list[int] = []  # They would spin while they wait.

        def send(number: signal.Signals) -> None:
            for rank in ranks:
                with suppress(ProcessLookupError):
                    os.kill(rank, number)

        def run(commands: str) -> float:
            assert process.stdin and process.stdout
            send(signal.SIGCONT)
            print(commands, file=process.stdin, flush=True)
            output = ""
            for line in process.stdout:
                output += line
                if seconds := re.match(r"Loop time of (\S+)", line):
                    send(signal.SIGSTOP)
                    return float(seconds[1])
            raise RuntimeError(f"LAMMPS ended with status {process.wait()}: {output[-1000:]}")

        try:
            Path(folder, "bias.dat").write_text(bias_file)
            run(f"{script}run 0 post no")
            ranks += map(int, subprocess.check_output(["pgrep", "-s", str(process.pid)]).split())
            send(signal.SIGSTOP)
            yield lambda steps: 1e6 * run(f"run {steps} pre no post no") / steps
        finally:
            ranks.append(process.pid)
            send(signal.SIGKILL)
