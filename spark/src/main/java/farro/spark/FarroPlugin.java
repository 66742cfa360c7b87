package farro.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.LoggerFactory;

/**
 * Runs Spark SQL on farro. Name this class in {@code spark.plugins}.
 *
 * <p>It is in Java 8, and touches no other class of the jar until it has seen Spark's version: they link only against
 * one version of Spark, Scala and Java. Spark takes null for a half that a plugin does not have.
 */
public final class FarroPlugin implements SparkPlugin {
  private static final String SUPPORTED = "4.1";

  private final String version = org.apache.spark.package$.MODULE$.SPARK_VERSION();
  private final boolean isSupported = version.startsWith(SUPPORTED + ".");

  @Override
  public DriverPlugin driverPlugin() {
    if (isSupported) {
      return create("FarroDriver", DriverPlugin.class);
    }
    LoggerFactory.getLogger(FarroPlugin.class)
        .warn("farro is off, and queries run on Spark alone: this jar is for Spark {}, and not {}", SUPPORTED, version);
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return isSupported ? create("FarroExecutor", ExecutorPlugin.class) : null;
  }

  private static <T> T create(String name, Class<T> half) {
    try {
      return half.cast(Class.forName("org.apache.spark.sql.farro.plugin." + name).getConstructor().newInstance());
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException("farro's jar cannot make its " + name, error);
    }
  }
}
