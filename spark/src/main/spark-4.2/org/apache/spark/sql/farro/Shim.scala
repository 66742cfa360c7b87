package org.apache.spark.sql.farro

/** What Spark 4.2 has otherwise than other versions. */
private[spark] object Shim extends Since40 with Since41 with Since42 with Before43
