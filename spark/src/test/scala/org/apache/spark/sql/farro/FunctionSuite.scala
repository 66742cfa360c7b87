package org.apache.spark.sql.farro

class FunctionSuite extends CallSuite {
  test("each row gets Spark's value or its error") {
    checkCalls()("i + k", "big div i", "substring(s, k, i)", "cast(s AS INT)", "wide * money", "coalesce(deep, deep)")
  }

  test("a call with no native form is refused") {
    checkRefused()("sin(d)")
  }
}
