package farro.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.LoggerFactory;

/**
 * Runs Spark SQL on farro. Name this class in {@code spark.plugins}.
 *
 * <p>It is in Java 8, and touches no other class of the jar until it has seen what it runs on: they link only against
 * one version of Spark and of Scala, and need Java 17. Spark takes null for a half that a plugin does not have.
 */
public final class FarroPlugin implements SparkPlugin {
  private final String mismatch = mismatch();

  @Override
  public DriverPlugin driverPlugin() {
    if (mismatch == null) {
      return create("FarroDriver", DriverPlugin.class);
    }
    LoggerFactory.getLogger(FarroPlugin.class)
        .warn("farro is off, and queries run on Spark alone: this jar is for {}", mismatch);
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return mismatch == null ? create("FarroExecutor", ExecutorPlugin.class) : null;
  }

  /** What the jar was built with: its {@code version}, or that of {@code spark} or of {@code scala}. */
  public static String built(String property) {
    try (InputStream stream = FarroPlugin.class.getResourceAsStream("/farro/build.properties")) {
      Properties properties = new Properties();
      properties.load(stream);
      return properties.getProperty(property);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** What the jar needs and what runs in its place, or null if nothing is amiss. */
  private static String mismatch() {
    String spark = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    String scalaVersion = scala.util.Properties.versionNumberString();
    String javaVersion = System.getProperty("java.specification.version");
    if (!spark.startsWith(built("spark") + ".")) {
      return "Spark " + built("spark") + ", and not " + spark;
    } else if (!scalaVersion.startsWith(built("scala") + ".")) {
      return "Scala " + built("scala") + ", and not " + scalaVersion;
    }
    return Double.parseDouble(javaVersion) < 17 ? "Java 17 or later, and not " + javaVersion : null;
  }

  private static <T> T create(String name, Class<T> half) {
    try {
      return half.cast(Class.forName("org.apache.spark.sql.farro.plugin." + name).getConstructor().newInstance());
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException("farro's jar cannot make its " + name, error);
    }
  }
}
