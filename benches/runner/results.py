"""The saved results: one JSON file for each part, all from one machine."""

import datetime
import json
import os
import platform
import re
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

Machine = dict[str, str | int]


@dataclass
class Measured:
    versions: dict[str, str]
    """Of the peers."""
    figures: Any


@dataclass
class Saved(Measured):
    machine: Machine
    date: str


def describe_machine() -> Machine:
    """A cloud gives several generations of CPU one name, so the family and the model are part of it."""
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    details = [f"{key} {cpu[key]}" for key in ("cpu family", "model", "CPU implementer", "CPU part") if key in cpu]
    return {
        "cpu": f"{cpu.get('model name', platform.machine())} ({', '.join(details).removeprefix('cpu ')})",
        "cores": len(os.sched_getaffinity(0)),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": platform.freedesktop_os_release()["PRETTY_NAME"],
        "rust": subprocess.check_output(["rustc", "--version"], text=True).split()[1],
    }


@dataclass
class Results:
    folder: Path

    def load(self) -> dict[str, Saved]:
        saved = {path.stem: Saved(**json.loads(path.read_text())) for path in sorted(self.folder.glob("*.json"))}
        if any(a.machine != b.machine for a in saved.values() for b in saved.values()):
            raise SystemExit(f"{self.folder} holds results of several machines. Remove it, and run every part.")
        return saved

    def require_machine(self, machine: Machine) -> None:
        for part in self.load().values():
            if part.machine != machine:
                raise SystemExit(
                    f"{self.folder} holds results of another machine. Remove it, or name another with --results.\n"
                    f"  theirs: {part.machine}\n  this:   {machine}"
                )

    def save(self, name: str, machine: Machine, measured: Measured) -> None:
        self.require_machine(machine)
        saved = Saved(measured.versions, measured.figures, machine, datetime.date.today().isoformat())
        rounded = json.loads(json.dumps(asdict(saved)), parse_float=lambda digits: float(f"{float(digits):.5g}"))
        # A line for each case.
        text = re.sub(r"\{[^{}]*\}", lambda leaf: " ".join(leaf[0].split()), json.dumps(rounded, indent=1))
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{name}.partial"
        partial.write_text(text + "\n")
        partial.replace(self.folder / f"{name}.json")
