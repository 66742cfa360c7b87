package org.apache.spark.sql.farro.scan

import java.util.Locale

import scala.collection.mutable

import org.apache.hadoop.conf.Configuration

import org.apache.spark.paths.SparkPath
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.{FileSourceScanExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.datasources.v2.parquet.ParquetScan
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.jni.{MatchRules, ReadSettings}
import org.apache.spark.sql.farro.substrait.{refuse, refuseFor, Types}
import org.apache.spark.sql.types.{StructField, StructType}

/** Where a column's values come from. The library knows these by their ids. */
private[farro] object Origin extends Enumeration {

  /** The file, or else it is null. */
  val Stored: Value = Value

  /** [[ScanFile.value]], whatever the file has. */
  val Constant: Value = Value

  /** The file, or else [[ScanFile.value]]. */
  val Default: Value = Value

  /** Each row's position in its whole file. */
  val Position: Value = Value

  /** The file's longs, with [[ScanFile.value]] for each null. */
  val Inherited: Value = Value

  /** The same with that value plus the row's position. */
  val RowId: Value = Value
}

/**
 * A column under the names that it has in the files. Any of its fields may have an id, in the metadata
 * `parquet.field.id`. A file that lacks one which is not nullable is left to [[ScanFile.rows]].
 */
private[farro] final case class ScanColumn(field: StructField, origin: Origin.Value)

/**
 * A leaf of Spark's plan that reads Parquet files. Its source plans the files and their tasks, and reads any file that
 * we would not read just alike. What depends on a file's own schema is decided by the task that opens it.
 *
 * One is made whenever a node is looked at, so its work must wait until it is asked for.
 */
private[farro] trait ParquetLeaf {

  /** Why it cannot be native, apart from its types. The other methods may count on there being no reason. */
  def refusals: Seq[String]

  /** One for each of the node's output. */
  def columns: Seq[ScanColumn]

  def sizeInBytes: Long

  /** Those of the node's metrics that the driver sets. */
  def driverMetrics: Map[String, SQLMetric]

  /** Plans the files. It is called once the node's subqueries have run. */
  def plan(): PlannedFiles

  /** The columns as the library names them. One that no file stores gives way to any other of its name. */
  final def schema: StructType = {
    val (own, others) = (Set(Origin.Stored, Origin.Default), mutable.Set.empty[String])
    def key(name: String) = name.toLowerCase(Locale.ROOT)
    others ++= columns.collect { case ScanColumn(field, origin) if own(origin) => key(field.name) }
    StructType(columns.map {
      case ScanColumn(field, origin) if own(origin) => field
      case ScanColumn(field, _) => field.copy(Iterator.iterate(field.name)(_ + "_").find(n => others.add(key(n))).get)
    })
  }

  /** Throws `Unsupported`, with every reason, unless it can be native. */
  final def check(node: SparkPlan): Unit = {
    refuseFor(refusals ++ Types.refusals(node.output.map(_.dataType).filter(_ != StructType(Nil))))
    refuse(schema.fieldNames.distinct.length != schema.size, "two columns of one name")
  }
}

private[farro] object ParquetLeaf {
  def unapply(node: SparkPlan): Option[ParquetLeaf] = node match {
    case scan: FileSourceScanExec =>
      Some(if (DeltaLibrary.isFormat(scan.relation.fileFormat)) new DeltaFiles(scan) else new V1Files(scan))
    case batch: BatchScanExec =>
      batch.scan match {
        case files: ParquetScan if files.getClass == classOf[ParquetScan] => Some(new V2Files(batch, files))
        case _                                                            => IcebergFiles.of(batch)
      }
    case _ => None
  }
}

/**
 * @param rdd is the source's own, with a partition for each task
 * @param paths are those of all tasks' files
 * @param hadoop opens them
 * @param rowBytes is the default size of a row of all the files' columns
 * @param keys are columns that only deletes read. A [[ScanFile]] numbers them on from the leaf's, whose names they avoid.
 */
private[farro] final case class PlannedFiles(
    rdd: RDD[_],
    lister: FileLister,
    paths: Iterable[SparkPath],
    hadoop: Configuration,
    settings: ReadSettings,
    rules: MatchRules,
    ignoresMissingFiles: Boolean,
    rowBytes: Int,
    keys: Seq[ScanColumn] = Nil
)
