"""Runs Apache Spark SQL on farro: `spark = farro.session()`."""

from ._jars import SetupError, jars
from ._session import session

__all__ = ["SetupError", "jars", "session"]
