"""Picks the jars for a version of Spark."""

from __future__ import annotations

import os
import re
from importlib.util import find_spec
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "jars"


class SetupError(RuntimeError):
    """farro cannot be switched on here. The message says what to change."""


def jars(spark: str | None = None) -> list[Path]:
    """The plugin's jar and that of its native library, for a version of Spark such as "3.5".

    The default is the version that pyspark would start: that of SPARK_HOME, or else its own.
    """
    return matching(spark, None) if spark else matching(*installed_spark())


def matching(spark: str, scala: str | None) -> list[Path]:
    names = (re.match(r"farro-spark-([\d.]+)_([\d.]+)-", jar.name) for jar in sorted(FOLDER.glob("*.jar")))
    builds = {name[1]: (name[2], FOLDER / name.string) for name in names if name}
    if not builds:
        raise SetupError(f"{FOLDER} has no jars: install farro from its wheel")
    if minor(spark) not in builds:
        advice = f"pip install 'pyspark=={list(builds)[-1]}.*', or point SPARK_HOME at one of those"
        raise SetupError(f"farro is for Spark {', '.join(builds)}, and not {spark}: {advice}")
    wanted, jar = builds[minor(spark)]
    if scala and minor(scala) != wanted:
        raise SetupError(f"farro is for Spark {minor(spark)} on Scala {wanted}, as pip has it, and not on {scala}")
    return [jar, *FOLDER.glob("farro-native-*.jar")]


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def installed_spark() -> tuple[str, str]:
    """The versions of Spark and of its Scala."""
    if os.environ.get("SPARK_HOME"):
        homes = [Path(os.environ["SPARK_HOME"])]
    elif (pyspark := find_spec("pyspark")) and pyspark.origin:
        package = Path(pyspark.origin).parent
        homes = [package / "spark-distribution", package, package.parent.parent]
    else:
        raise SetupError("farro finds no Spark: pip install pyspark, or set SPARK_HOME")
    for jar in (jar for home in homes for jar in home.glob("jars/spark-core_*.jar")):
        if name := re.fullmatch(r"spark-core_([\d.]+)-(.+)\.jar", jar.name):
            return name[2], name[1]
    raise SetupError(f"farro finds no jars of Spark in {homes[len(homes) // 2]}: name its version, or set SPARK_HOME")
