package org.apache.spark.sql.farro.scan

import java.lang.reflect.{Executable, InvocationTargetException, Method}

import scala.jdk.CollectionConverters._

import org.apache.commons.lang3.ClassUtils

/** An object of a library that is optional, and whose classes our own loader may not see. */
private[farro] final class Reflected(val value: AnyRef) extends AnyVal {

  /** Calls a method, public or not. */
  def apply(name: String, arguments: Any*): Reflected = call(value.getClass, value, name, arguments)

  def has(method: String): Boolean = Reflected.methods.get(value.getClass).contains(method)

  def as[T]: T = value.asInstanceOf[T]

  def optional: Option[Reflected] = Option(value).map(new Reflected(_))

  def items: Iterator[Reflected] = as[java.lang.Iterable[AnyRef]].iterator.asScala.map(new Reflected(_))

  /** These find a class of the same library by its name. */
  def isA(name: String): Boolean = load(name).isInstance(value)

  def static(owner: String, name: String, arguments: Any*): Reflected = call(load(owner), null, name, arguments)

  def create(name: String, arguments: Any*): Reflected =
    Reflected.invoke(load(name).getDeclaredConstructors.toSeq, name, arguments)(_.newInstance(_: _*))

  private def load(name: String): Class[_] = value.getClass.getClassLoader.loadClass(name)

  private def call(owner: Class[_], target: AnyRef, name: String, arguments: Seq[Any]): Reflected =
    Reflected.invoke(Reflected.methods.get(owner).getOrElse(name, Nil), name, arguments)(_.invoke(target, _: _*))
}

private[farro] object Reflected {

  /** A class's own come before those that it inherits. */
  private val methods = new ClassValue[Map[String, Seq[Method]]] {
    override def computeValue(owner: Class[_]): Map[String, Seq[Method]] =
      (ClassUtils.hierarchy(owner).asScala.toList.flatMap(_.getDeclaredMethods) ++ owner.getMethods).groupBy(_.getName)
  }

  private def invoke[E <: Executable](overloads: Seq[E], name: String, arguments: Seq[Any])(
      run: (E, Array[AnyRef]) => Any
  ): Reflected = {
    val boxed = arguments.map(_.asInstanceOf[AnyRef]).toArray
    def fits(overload: E) = overload.getParameterCount == boxed.length &&
      overload.getParameterTypes.corresponds(boxed)((kind, argument) =>
        argument == null || ClassUtils.primitiveToWrapper(kind).isInstance(argument)
      )
    val found = overloads.find(fits).getOrElse(throw new NoSuchMethodException(name))
    found.setAccessible(true)
    try new Reflected(run(found, boxed).asInstanceOf[AnyRef])
    catch { case failed: InvocationTargetException => throw failed.getCause }
  }
}
