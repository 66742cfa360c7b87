"""Runs a script for Spark 4's golden SQL files on any version of Spark: golden_sql.py SCRIPT [ITS ARGUMENTS]."""

import importlib
import sys
from pathlib import Path
from typing import Any

import pyspark

script = Path(sys.argv.pop(1))
sys.path.insert(0, str(script.parent))
runner: Any = importlib.import_module(script.stem)


def share_settings(session: Any) -> None:
    properties = session.spark.sparkContext._jsc.sc().getLocalProperties()
    properties.clear()
    properties.putAll(session.spark._jvm.scala.collection.JavaConverters.mapAsJavaMap(session.java.conf().getAll()))


# Spark 3.5 has ANSI mode off by default, no functions that are written in SQL, and no Java map of its settings.
if pyspark.__version__ < "4":
    for folder in ("ansi", "postgreSQL"):
        runner.FOLDER_SETTINGS.setdefault(folder, {})["spark.sql.ansi.enabled"] = "true"
    runner.POSTGRES_FUNCTIONS.clear()
    runner.Session.share_settings = share_settings
sys.exit(runner.main())
