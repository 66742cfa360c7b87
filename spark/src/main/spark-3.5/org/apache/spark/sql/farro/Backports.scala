package org.apache.spark.sql.farro

import scala.collection.mutable
import scala.util.matching.Regex

/** The methods of Scala 2.13 that the shared sources use. Each package has them through its package object. */
private[spark] trait Backports {
  implicit final class OptionCompanion(companion: Option.type) {
    def when[A](condition: Boolean)(value: => A): Option[A] = if (condition) Some(value) else companion.empty
    def unless[A](condition: Boolean)(value: => A): Option[A] = when(!condition)(value)
  }

  implicit final class IteratorMethods[A](items: Iterator[A]) {
    def nextOption(): Option[A] = Option.when(items.hasNext)(items.next())
    def tapEach(use: A => Any): Iterator[A] = items.map { item => use(item); item }
  }

  implicit final class SeqMethods[A](items: Seq[A]) {
    def findLast(test: A => Boolean): Option[A] = items.reverseIterator.find(test)

    def distinctBy[K](key: A => K): Seq[A] = {
      val seen = mutable.Set.empty[K]
      items.toList.filter(item => seen.add(key(item)))
    }
  }

  implicit final class TraversableOnceMethods[A](items: TraversableOnce[A]) {
    def iterator: Iterator[A] = items.toIterator
  }

  implicit final class RegexMethods(regex: Regex) {
    def matches(text: CharSequence): Boolean = regex.pattern.matcher(text).matches
  }
}
