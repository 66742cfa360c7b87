package org.apache.spark.sql.farro

/** Only Scala 2.12 needs any. */
private[spark] trait Backports
