package org.apache.spark.sql.farro.jni

/**
 * How a source's own reader finds the requested fields in a file. A file for which these do not say is left to it.
 *
 * @param usesIds says whether a field with an id is found by that, and `needsIds` whether a file with none is an error
 * @param trustsNames says that even then it takes types and applies filters by name, as Spark's reader does
 * @param widening is one of [[Widening]], and `emptyStructs` one of [[EmptyStructs]]
 * @param filterBytes is the size of the largest decimal in its filters, which Spark cuts to the size of a stored one
 * @param doubtsCalendar says that it rebases or rejects the early dates of a file that does not name its calendar
 * @param takesFixed says that bytes of a fixed length are read as a binary, and 16 of them as a string that spells a UUID
 */
private[farro] final case class MatchRules(
    caseSensitive: Boolean,
    usesIds: Boolean,
    needsIds: Boolean,
    trustsNames: Boolean,
    widening: Int,
    emptyStructs: Int,
    filterBytes: Int,
    doubtsCalendar: Boolean = false,
    takesFixed: Boolean = false
)

/** Which narrower types a reader takes. Each takes in those before it. */
private[farro] object Widening {

  /** Those that Parquet stores alike: a short for an integer, or a decimal with fewer digits in as many bytes. */
  val WithinStorage = 0

  /** An integer for a long, a float for a double, and any decimal with fewer digits and the same scale. */
  val Promotions = 1

  /** An integer for a double or a decimal, a decimal with a smaller scale, and a date for a local timestamp. */
  val All = 2
}

/** What a reader makes of a stored struct that has none of the requested fields. */
private[farro] object EmptyStructs {

  /** A struct of nulls, wherever it is not null itself. */
  val Kept = 0

  /** It counts as missing, and so does an array of it. */
  val Missing = 1
  val Unknown = 2
}
