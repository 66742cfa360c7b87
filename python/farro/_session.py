"""Starts a session with the plugin.

The JVM is started first, just as the builder would start it, and only then given the jars. So it is Spark that merges
spark-defaults.conf, the command line and `spark.jars.packages`, and farro only adds to the result.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile

from ._jars import SetupError, matching

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

PLUGIN = "farro.spark.FarroPlugin"
FLAGS = f'--jars "$(python -m farro)" --conf spark.plugins={PLUGIN}'


def session(builder: SparkSession.Builder | None = None) -> SparkSession:
    """Like `builder.getOrCreate()`, with farro on. It keeps all of the builder's settings, and Spark's defaults.

    Raises SetupError if a session without farro is running, under Spark Connect, and on a version of Spark, Scala or
    Java, or a platform, that farro is not for.
    """
    find_pyspark()
    import pyspark.sql

    if builder is None:
        builder = pyspark.sql.SparkSession.Builder()
    if type(builder).__module__.startswith("pyspark.sql.connect") or is_connect(builder._options):
        raise SetupError(f"under Spark Connect, farro runs in the server: start that with {FLAGS}")
    if running := pyspark.SparkContext._active_spark_context:
        if PLUGIN not in items(running.getConf().get("spark.plugins")):
            advice = f"stop it with spark.stop() first, or start pyspark with {FLAGS}"
            raise SetupError(f"a Spark session without farro is already running: {advice}")
        return builder.getOrCreate()
    jvm = start_jvm(builder._options)
    defaults = pyspark.SparkConf()
    for key, added in {"spark.jars": load_jars(jvm), "spark.plugins": [PLUGIN]}.items():
        builder.config(key, merged(builder._options.get(key, defaults.get(key)), added))
    return builder.getOrCreate()


def items(setting: str | None) -> list[str]:
    return [item.strip() for item in (setting or "").split(",") if item.strip()]


def merged(setting: str | None, added: Iterable[str]) -> str:
    return ",".join(dict.fromkeys([*items(setting), *added]))


def find_pyspark() -> None:
    """Takes the one in SPARK_HOME if none is installed."""
    if not find_spec("pyspark") and os.environ.get("SPARK_HOME"):
        python = Path(os.environ["SPARK_HOME"], "python")
        archives = [*python.glob("lib/pyspark.zip"), *python.glob("lib/py4j-*.zip")]
        sys.path.extend(map(str, [python, *archives]))
    if not find_spec("pyspark"):
        raise SetupError("farro finds no pyspark: pip install pyspark, or set SPARK_HOME")


def is_connect(options: Mapping[str, Any]) -> bool:
    from pyspark import util

    # Spark 3.5 has neither function.
    is_client, default_mode = getattr(util, "is_remote_only", bool), getattr(util, "default_api_mode", str)
    mode = options.get("spark.api.mode") or os.environ.get("SPARK_API_MODE") or default_mode()
    is_named = "spark.remote" in options or {"SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"} & set(os.environ)
    return bool(is_named or is_client() or mode.lower() == "connect")


def start_jvm(options: Mapping[str, Any]) -> Any:
    """Or joins the one that is running, as under spark-submit."""
    from pyspark import SparkConf, SparkContext

    try:
        SparkContext._ensure_initialized(conf=SparkConf().setAll(list(options.items())))
    except Exception as error:
        advice = "farro needs Java 17 or later, in JAVA_HOME or on the PATH"
        raise SetupError(f"Spark's JVM did not start, for the reason that it printed above. {advice}") from error
    return SparkContext._jvm


def load_jars(jvm: Any) -> list[str]:
    """Puts the jars on the driver's class path, and returns them for the executors."""
    system, loader = jvm.java.lang.System, jvm.java.lang.Thread.currentThread().getContextClassLoader()
    jars = matching(jvm.org.apache.spark.package.SPARK_VERSION(), jvm.scala.util.Properties.versionNumberString())
    if float(java := system.getProperty("java.specification.version")) < 17:
        raise SetupError(f"farro needs Java 17 or later, and not {java}: point JAVA_HOME at one, and restart Python")
    with ZipFile(jars[-1]) as native:
        built = native.namelist()[0].split("/")[-2]
    if built != (own := f"{system.getProperty('os.name')}-{system.getProperty('os.arch')}"):
        raise SetupError(f"this wheel of farro is for {built}, and the JVM is for {own}: build one on that platform")
    uris = [jvm.java.io.File(str(jar)).toURI() for jar in jars]
    for uri in uris:
        loader.addURL(uri.toURL())
    return [jar.as_uri() for jar in jars]
