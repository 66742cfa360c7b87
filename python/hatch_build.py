"""Builds the plugin's jar for each version of Spark, and packs them with one copy of the native library.

FARRO_JARS names a folder with jars that are already built, which are then packed in place of those.
"""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SPARKS = ("3.5", "4.0", "4.1", "4.2", "4.3")
NATIVE = "farro/native/"
IS_LINUX = platform.system() == "Linux"


def build(project: Path, version: str) -> list[Path]:
    if missing := [tool for tool in ("cargo", "mvn") if not shutil.which(tool)]:
        raise RuntimeError(f"building farro's wheel needs Rust, Java 17 and Maven, and {missing[0]} is not on the PATH")
    portable = ["-Pportable", f"-Dcargo.arch={platform.machine()}"] if IS_LINUX else []
    for spark in SPARKS:
        subprocess.run(
            ["mvn", "-B", "-ntp", "-f", project / "spark", f"-Pspark-{spark}", *portable, "package"], check=True
        )
    return [project / f"spark/target/spark-{spark}/farro-spark-{spark}-{version}.jar" for spark in SPARKS]


def prebuilt(folder: Path) -> list[Path]:
    """Those that Maven leaves below spark/target for named versions of Spark, or else those in the folder itself."""
    jars = sorted(folder.glob("spark-*/farro-spark-*.jar")) or sorted(folder.glob("farro-spark-*.jar"))
    if not jars:
        raise RuntimeError(f"FARRO_JARS names {folder.resolve()}, which has no farro-spark-*.jar")
    return jars


def copy(jar: ZipFile, names: Iterable[str], target: Path) -> None:
    with ZipFile(target, "x") as part:
        for name in names:
            part.writestr(jar.getinfo(name), jar.read(name), ZIP_DEFLATED)


def split(jars: list[Path], version: str, folder: Path) -> None:
    """Writes a jar of classes for each, and one with the library that they all have."""
    libraries = set()
    for path in jars:
        with ZipFile(path) as jar:
            built = dict(re.findall(r"(\w+)=(\S+)", jar.read("farro/build.properties").decode()))
            if built["version"] != version:
                raise RuntimeError(f"{path} has version {built['version']}, and the package {version}")
            native = [name for name in jar.namelist() if name.startswith(NATIVE) and not name.endswith("/")]
            libraries.add(tuple((name, jar.getinfo(name).CRC) for name in native))
            if len(libraries) > 1 or len(native) != 1:
                raise RuntimeError(f"{path} must have one native library, and the same as the other jars")
            classes = [name for name in jar.namelist() if not name.startswith(NATIVE)]
            copy(jar, classes, folder / f"farro-spark-{built['spark']}_{built['scala']}-{version}.jar")
            if path == jars[0]:
                copy(jar, native, folder / f"farro-native-{version}.jar")


def platform_tag(folder: Path) -> str:
    """On Linux that is by the newest glibc whose symbols the library names."""
    with ZipFile(next(folder.glob("farro-native-*.jar"))) as jar:
        (name,) = jar.namelist()
        system, _, arch = name.split("/")[-2].rpartition("-")
        if system != "Linux":
            return re.sub(r"\W", "_", sysconfig.get_platform().replace("universal2", platform.machine()))
        minors = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", jar.read(name))]
    arch = {"amd64": "x86_64"}.get(arch, arch)
    if not minors:
        return f"linux_{arch}"
    return f"manylinux_2_{max(minors)}_{arch}" if max(minors) > 17 else f"manylinux2014_{arch}.manylinux_2_17_{arch}"


class JarsHook(BuildHookInterface[Any]):
    @property
    def packed(self) -> Path:
        """A source distribution has the jars here, since it has no Rust or Scala to build them from."""
        return Path(self.root, "farro", "jars")

    def dependencies(self) -> list[str]:
        needs_zig = IS_LINUX and not self.packed.exists() and "FARRO_JARS" not in os.environ
        return ["cargo-zigbuild", "ziglang"] if needs_zig else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.staged = tempfile.TemporaryDirectory()
        folder = self.packed
        if not folder.exists():
            folder, project, release = Path(self.staged.name), Path(self.root).parent, self.metadata.version
            given = os.environ.get("FARRO_JARS")
            split(prebuilt(project / given) if given else build(project, release), release, folder)
            shutil.copy(project / "LICENSE", folder)
            build_data["force_include"][str(folder)] = "farro/jars"
        build_data.update(tag=f"py3-none-{platform_tag(folder)}", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.staged.cleanup()
