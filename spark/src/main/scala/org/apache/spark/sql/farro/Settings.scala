package org.apache.spark.sql.farro

import java.util.Locale
import java.util.concurrent.TimeUnit

import org.apache.spark.internal.config.{ConfigBuilder, ConfigEntry, OptionalConfigEntry}
import org.apache.spark.network.util.ByteUnit
import org.apache.spark.sql.catalyst.trees.TreeNode
import org.apache.spark.sql.internal.SQLConf

/** The settings, which `docs/spark.md` describes. All but the library's path may change from one query to the next. */
private[spark] object Settings {
  private def named(name: String): ConfigBuilder = SQLConf.buildConf(s"spark.farro.$name")

  val Enabled: ConfigEntry[Boolean] = named("enabled").booleanConf.createWithDefault(true)

  val Strict: ConfigEntry[Boolean] = named("strict").booleanConf.createWithDefault(false)

  val JvmExpressions: ConfigEntry[Boolean] = named("jvmExpressions.enabled").booleanConf.createWithDefault(true)

  val CostBased: ConfigEntry[Boolean] = named("costBasedFallback.enabled").booleanConf.createWithDefault(true)

  val Exclude: ConfigEntry[Seq[String]] = named("exclude").stringConf.toSequence.createWithDefault(Nil)

  val DumpDir: OptionalConfigEntry[String] = named("dumpDir").stringConf.createOptional

  val Codec: ConfigEntry[String] = named("shuffle.codec").stringConf
    .transform(_.toLowerCase(Locale.ROOT))
    .checkValues(Set("none", "lz4", "zstd"))
    .createWithDefault("lz4")

  val PlanMemory: OptionalConfigEntry[Long] =
    named("plan.memory").bytesConf(ByteUnit.BYTE).checkValue(_ > 0, "It must be positive.").createOptional

  val BroadcastMemory: ConfigEntry[Long] = named("broadcast.memory")
    .bytesConf(ByteUnit.BYTE)
    .checkValue(_ >= 0, "It must not be negative.")
    .createWithDefaultString("512m")

  val BroadcastKeepAlive: ConfigEntry[Long] = named("broadcast.keepAlive")
    .timeConf(TimeUnit.MILLISECONDS)
    .checkValue(_ >= 0, "It must not be negative.")
    .createWithDefaultString("5s")

  val RuntimeFilterScanSize: ConfigEntry[Long] =
    named("runtimeFilter.minScanSize").bytesConf(ByteUnit.BYTE).createWithDefaultString("64m")

  val Library: OptionalConfigEntry[String] = ConfigBuilder("spark.farro.library").stringConf.createOptional

  /** The reason to keep this operator or expression on Spark, if [[Exclude]] names its class. */
  def exclusion(node: TreeNode[_], conf: SQLConf): Option[String] =
    conf.getConf(Exclude).find(_ == node.getClass.getSimpleName).map(name => s"${Exclude.key} names $name")
}
