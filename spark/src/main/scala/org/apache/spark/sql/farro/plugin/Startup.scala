package org.apache.spark.sql.farro.plugin

import java.util.{Collections, Map => JavaMap}

import com.codahale.metrics.Gauge

import org.apache.spark.SparkContext
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext}
import org.apache.spark.shuffle.farro.FarroShuffleManager
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.farro.{Internals, Shim}
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.memory.{MemoryLimits, Overhead}
import org.apache.spark.sql.farro.plan.{Availability, FarroCacheSerializer, FarroRule}
import org.apache.spark.sql.farro.task.SharedTables
import org.apache.spark.sql.internal.StaticSQLConf.SPARK_CACHE_SERIALIZER
import org.apache.spark.util.Utils

/** Starts before any session is made, so it can add the settings that sessions read. */
private[farro] final class FarroDriver extends DriverPlugin {
  override def init(spark: SparkContext, context: PluginContext): JavaMap[String, String] = {
    def append(key: String, added: String): Unit = {
      val present = Utils.stringToSeq(spark.conf.get(key, ""))
      spark.conf.set(key, (present :+ added).distinct.mkString(","))
    }
    append("spark.sql.extensions", classOf[FarroExtensions].getName)
    // Spark 3.5 has neither the setting nor the class.
    append("spark.sql.extendedExplainProviders", "org.apache.spark.sql.farro.plan.FallbackExplainer")
    Shim.useShuffleManager(spark.conf, classOf[FarroShuffleManager])
    Availability.reset(Native.load(spark.conf))
    if (Availability.fallbackReason.isEmpty) {
      Overhead.request(spark.conf, spark.hadoopConfiguration)
      Shim.applyMemorySettings(spark)
      spark.conf.setIfMissing(SPARK_CACHE_SERIALIZER.key, classOf[FarroCacheSerializer].getName)
    }
    Internals.forgetCacheSerializer()
    Collections.singletonMap(FarroDriver.OverheadKey, Overhead.granted(spark.conf).toString)
  }

  override def shutdown(): Unit = Internals.forgetCacheSerializer()

  override def receive(reason: Any): AnyRef = {
    Availability.disable(reason.toString)
    null
  }
}

private object FarroDriver {

  /** Tells executors the default profile's overhead, which any profile that names none has too, whatever its heap. */
  val OverheadKey = "overhead"
}

private[farro] final class FarroExecutor extends ExecutorPlugin {
  override def init(context: PluginContext, extra: JavaMap[String, String]): Unit = {
    Shim.useShuffleManager(context.conf, classOf[FarroShuffleManager])
    MemoryLimits.current = MemoryLimits.ofExecutor(context.conf, extra.get(FarroDriver.OverheadKey).toLong)
    Native.load(context.conf) match {
      case Some(reason) => context.send(s"on executor ${context.executorID}, $reason")
      case None         =>
        Native.library.setRoom(MemoryLimits.current.total)
        context.metricRegistry.register("nativeBytes", (() => Native.library.allocatedBytes()): Gauge[Long])
    }
  }

  override def shutdown(): Unit = SharedTables.dropIdle()
}

private[farro] final class FarroExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectOptimizerRule(_ => FarroRule.whileOptimizing)
    extensions.injectQueryStagePrepRule(_ => FarroRule.beforeStages)
    extensions.injectColumnar(_ => FarroRule)
  }
}
