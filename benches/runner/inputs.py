"""The programs and the data that the parts need, each built when it is first asked for."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMET = "1.2.0"

# A flag or a level that the shell happens to have would pass for the default.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("RUSTFLAGS", "FARRO_SIMD")}
ENVIRONMENT["PATH"] = sysconfig.get_path("scripts") + os.pathsep + ENVIRONMENT["PATH"]


def call(*command: str | Path, **variables: str) -> None:
    if status := subprocess.call(command, cwd=ROOT, env=ENVIRONMENT | variables):
        raise SystemExit(f"{' '.join(map(str, command))} exited with status {status}")


def crate_version(name: str) -> str:
    """The newest version of a crate in the lock file."""
    packages = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    versions: list[str] = [package["version"] for package in packages if package["name"] == name]
    return max(versions, key=lambda version: [int(number) for number in version.split(".")[:2]])


def build(program: str, target: Path, *flags: str, **variables: str) -> Path:
    call("cargo", "build", "--locked", "--release", "--bin", program, "--target-dir", target, *flags, **variables)
    return target / "release" / program


class Inputs:
    def __init__(self, work: Path, queries: Path | None) -> None:
        self.work = work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        self.given_queries = queries and queries.resolve()

    @cached_property
    def scoreboard(self) -> Path:
        return build("scoreboard", ROOT / "target", "-p", "farro-benches", "--all-features")

    @cached_property
    def native_scoreboard(self) -> Path:
        return build("scoreboard", ROOT / "target/native", "-p", "farro-benches", RUSTFLAGS="-Ctarget-cpu=native")

    @cached_property
    def farro(self) -> Path:
        return build("farro", ROOT / "target")

    @cached_property
    def farro_jar(self) -> Path:
        call("mvn", "-B", "-ntp", "-q", "-f", "spark", "package")
        return ROOT / f"spark/target/farro-spark-{crate_version('farro-spark')}.jar"

    @cached_property
    def comet_jar(self) -> Path:
        jar = self.work / f"comet-spark-spark4.1_2.13-{COMET}.jar"
        if not jar.exists():
            artifact = f"-Dartifact=org.apache.datafusion:comet-spark-spark4.1_2.13:{COMET}"
            call("mvn", "-B", "-ntp", "-q", "dependency:copy", artifact, f"-DoutputDirectory={self.work}")
        return jar

    @cached_property
    def queries(self) -> Path:
        folder = self.given_queries or self.work / "queries"
        if not self.given_queries and not (folder / "q22.pb").exists():
            call(sys.executable, "benches/tpch/plans.py", "--data", self.tpch("1"), "--output", folder)
        if not any(folder.glob("*.pb")):
            raise SystemExit(f"{folder} has no .pb plans")
        return folder

    @cached_property
    def analytics(self) -> Path:
        """The tables and the queries."""
        call(sys.executable, "benches/analytics/prepare.py", self.work / "analytics")
        return self.work / "analytics"

    def tpch(self, scale: str) -> Path:
        folder, partial = self.work / f"sf{scale}", self.work / "partial"
        if not folder.exists():
            shutil.rmtree(partial, ignore_errors=True)
            call("tpchgen-cli", "parquet", "-s", scale, "--output-dir", partial)
            partial.rename(folder)
        return folder
