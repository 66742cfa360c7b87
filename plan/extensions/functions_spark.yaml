%YAML 1.2
---
# Apache Spark 4's behaviour, where it differs from the standard functions or has no standard function.
# Generated from the declarations in plan/expr by `cargo test --test registry`.
#
# The option `mode` says what becomes of an overflow or a division by zero. ANSI, the default, raises an error. LEGACY
# wraps integers and gives null otherwise. TRY gives null. A decimal result has the call's output type, since Spark's
# settings decide how many digits it keeps; the formulas here are those of its default settings.
#
# Spark's strings need not be UTF-8, so they have the type binary here.
urn: extension:io.farro:functions_spark
scalar_functions:
  - name: equal
    description: "`x = y`. In all comparisons NaN equals itself and is greatest, and -0.0 equals 0.0."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], return: "boolean"}
  - name: not_equal
    description: "`x <> y`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], return: "boolean"}
  - name: lt
    description: "`x < y`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], return: "boolean"}
  - name: lte
    description: "`x <= y`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], return: "boolean"}
  - name: gt
    description: "`x > y`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], return: "boolean"}
  - name: gte
    description: "`x >= y`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], return: "boolean"}
  - name: null_safe_equal
    description: "`equal`, but true of two nulls and false of one."
    impls:
      - {args: [{name: x, value: "any1"}, {name: y, value: "any2"}], nullability: DECLARED_OUTPUT, return: "boolean"}
  - name: length
    description: "The number of characters."
    impls:
      - {args: [{name: text, value: "binary"}], return: "i32"}
  - name: lower
    description: "`text` in lower case. Under Spark that is by Unicode 16."
    impls:
      - {args: [{name: text, value: "binary"}], options: {char_set: {values: ["UTF8", "ASCII_ONLY"]}, full_unicode: {values: ["TRUE", "FALSE"]}}, return: "binary"}
  - name: upper
    description: "`text` in upper case. Under Spark that is by Unicode 16."
    impls:
      - {args: [{name: text, value: "binary"}], options: {char_set: {values: ["UTF8", "ASCII_ONLY"]}, full_unicode: {values: ["TRUE", "FALSE"]}}, return: "binary"}
  - name: hex
    description: "Two capital hexadecimal digits for each byte."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: concat
    description: "The strings one after another."
    impls:
      - {args: [{name: text, value: "binary"}], variadic: {min: 0}, return: "binary"}
  - name: substring
    description: "The characters from `start`, which counts from 1 or back from -1."
    impls:
      - {args: [{name: text, value: "binary"}, {name: start, value: "i32"}], options: {negative_start: {values: ["WRAP_FROM_END", "LEFT_OF_BEGINNING", "ERROR"]}}, return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: start, value: "i64"}], options: {negative_start: {values: ["WRAP_FROM_END", "LEFT_OF_BEGINNING", "ERROR"]}}, return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: start, value: "i32"}, {name: length, value: "i32"}], options: {negative_start: {values: ["WRAP_FROM_END", "LEFT_OF_BEGINNING", "ERROR"]}}, return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: start, value: "i64"}, {name: length, value: "i64"}], options: {negative_start: {values: ["WRAP_FROM_END", "LEFT_OF_BEGINNING", "ERROR"]}}, return: "binary"}
  - name: trim
    description: "`text` without spaces at either end."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: ltrim
    description: "`text` without spaces at its start."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: rtrim
    description: "`text` without spaces at its end."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: pad
    description: "`text` with spaces after it up to `length`, as a `CHAR` column is read. It is never cut."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}], return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: length, value: "i64"}], return: "binary"}
  - name: empty_to_null
    description: "`text`, or null if it is empty."
    impls:
      - {args: [{name: text, value: "binary"}], nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: starts_with
    description: "Whether `text` starts with `part`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: part, value: "binary"}], options: {case_sensitivity: {values: ["CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"]}}, return: "boolean"}
  - name: ends_with
    description: "Whether `text` ends with `part`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: part, value: "binary"}], options: {case_sensitivity: {values: ["CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"]}}, return: "boolean"}
  - name: contains
    description: "Whether `part` is in `text`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: part, value: "binary"}], options: {case_sensitivity: {values: ["CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"]}}, return: "boolean"}
  - name: like
    description: "Whether `text`, as Java decodes it, matches `pattern`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: escape, value: "string", constant: true}], return: "boolean"}
  - name: add
    description: "`x + y`."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = max(S1, S2)\nexact_precision = exact_scale + max(P1 - S1, P2 - S2) + 1\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: subtract
    description: "`x - y`."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = max(S1, S2)\nexact_precision = exact_scale + max(P1 - S1, P2 - S2) + 1\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: multiply
    description: "`x * y`. A decimal is rounded half up."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = S1 + S2\nexact_precision = P1 + P2 + 1\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: divide
    description: "`x / y`. A zero divisor is an error for floats too."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = max(6, S1 + P2 + 1)\nexact_precision = P1 - S1 + S2 + exact_scale\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: integral_divide
    description: "`x div y`, which is rounded towards zero."
    impls:
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: remainder
    description: "`x % y`, which has the sign of `x`."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = max(S1, S2)\nexact_precision = exact_scale + min(P1 - S1, P2 - S2)\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: pmod
    description: "`x % y`, or `(x % y + y) % y` where that is negative."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: y, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = max(S1, S2)\nexact_precision = exact_scale + min(P1 - S1, P2 - S2)\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: negate
    description: "`-x`."
    impls:
      - {args: [{name: x, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P1,S1>"}
  - name: abs
    description: "The magnitude of `x`."
    impls:
      - {args: [{name: x, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P1,S1>"}
  - name: check_sum
    description: "A sum of decimals, which is null only if it overflowed. ANSI mode raises an error then."
    impls:
      - {args: [{name: sum, value: "decimal<P1,S1>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P1,S1>"}
  - name: divide_sum
    description: "`divide` of such a sum, for an average."
    impls:
      - {args: [{name: sum, value: "decimal<P1,S1>"}, {name: count, value: "decimal<P2,S2>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "exact_scale = max(6, S1 + P2 + 1)\nexact_precision = P1 - S1 + S2 + exact_scale\nscale = exact_precision > 38 ? max(exact_scale - exact_precision + 38, min(exact_scale, 6)) : exact_scale\nprecision = min(exact_precision, 38)\ndecimal?<precision, scale>"}
  - name: ceil
    description: "The least whole number that is not below `x`."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}], return: "precision = S1 > 0 ? min(P1 - S1 + 1, 38) : P1\ndecimal<precision, 0>"}
      - {args: [{name: x, value: "i32"}], return: "i64"}
      - {args: [{name: x, value: "i8"}], return: "i64"}
      - {args: [{name: x, value: "i16"}], return: "i64"}
      - {args: [{name: x, value: "i64"}], return: "i64"}
      - {args: [{name: x, value: "fp64"}], return: "i64"}
      - {args: [{name: x, value: "fp32"}], return: "i64"}
  - name: floor
    description: "The greatest whole number that is not above `x`."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}], return: "precision = S1 > 0 ? min(P1 - S1 + 1, 38) : P1\ndecimal<precision, 0>"}
      - {args: [{name: x, value: "i32"}], return: "i64"}
      - {args: [{name: x, value: "i8"}], return: "i64"}
      - {args: [{name: x, value: "i16"}], return: "i64"}
      - {args: [{name: x, value: "i64"}], return: "i64"}
      - {args: [{name: x, value: "fp64"}], return: "i64"}
      - {args: [{name: x, value: "fp32"}], return: "i64"}
  - name: round
    description: "`x` rounded half up to 0 to 20 places. A double counts as the digits that Java 17 prints for it."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: places, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "scale = min(S1, integer_parameter(places))\nprecision = min(P1 - S1 + 1 + scale, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: places, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "scale = min(S1, integer_parameter(places))\nprecision = min(P1 - S1 + 1 + scale, 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: places, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: places, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: places, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: places, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: places, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: places, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: places, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: places, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: places, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp64"}, {name: places, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: is_nan
    description: "Whether `x` is NaN, which a null is not."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "boolean"}
      - {args: [{name: x, value: "fp32"}], nullability: DECLARED_OUTPUT, return: "boolean"}
  - name: cast
    description: "`x` in the type of `like`, whose value is not read. It casts among numbers and booleans; from an integer, a decimal, a boolean or a date to a string; and from a string to an integer or a date."
    impls:
      - {args: [{name: x, value: "any1"}, {name: like, value: "any2"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any2?"}
  - name: reinterpret
    description: "The value of the type of `like` that is stored as the same integer. If there is none it is null, unless ANSI mode is asked for."
    impls:
      - {args: [{name: x, value: "any1"}, {name: like, value: "any2"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any2?"}
  - name: normalize
    description: "`x` with 0.0 for -0.0 and one NaN for all, at any depth."
    impls:
      - {args: [{name: x, value: "any1"}], return: "any1"}
  - name: year
    description: "The year."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: quarter
    description: "The quarter, from 1."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: month
    description: "The month, from 1."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: day
    description: "The day of the month, from 1."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: day_of_year
    description: "The day of the year, from 1."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: day_of_week
    description: "The day of the week, from 1 on Sunday."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: week_of_year
    description: "The ISO week, from 1."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: date_add
    description: "The date so many days later. It wraps at 32 bits."
    impls:
      - {args: [{name: date, value: "date"}, {name: days, value: "i32"}], return: "date"}
      - {args: [{name: date, value: "date"}, {name: days, value: "i8"}], return: "date"}
      - {args: [{name: date, value: "date"}, {name: days, value: "i16"}], return: "date"}
      - {args: [{name: date, value: "date"}, {name: days, value: "i64"}], return: "date"}
  - name: date_sub
    description: "The date so many days earlier. It wraps at 32 bits."
    impls:
      - {args: [{name: date, value: "date"}, {name: days, value: "i32"}], return: "date"}
      - {args: [{name: date, value: "date"}, {name: days, value: "i8"}], return: "date"}
      - {args: [{name: date, value: "date"}, {name: days, value: "i16"}], return: "date"}
      - {args: [{name: date, value: "date"}, {name: days, value: "i64"}], return: "date"}
  - name: date_diff
    description: "The days from `start` to `end`. It wraps at 32 bits."
    impls:
      - {args: [{name: end, value: "date"}, {name: start, value: "date"}], return: "i32"}
  - name: add_months
    description: "The same day of another month, or that month's last."
    impls:
      - {args: [{name: date, value: "date"}, {name: months, value: "i32"}], return: "date"}
  - name: convert_time
    description: "`x` in the type of `like`, in a zone that is `offset` seconds ahead of UTC. A result out of range is null in TRY mode, and otherwise an error."
    impls:
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: offset, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
  - name: hour
    description: "The hour on a clock that is `offset` seconds ahead of UTC. A timestamp with no zone ignores that."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i64", constant: true}], return: "i32"}
  - name: minute
    description: "The minute on such a clock."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i64", constant: true}], return: "i32"}
  - name: second
    description: "The second on such a clock."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: offset, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: offset, value: "i64", constant: true}], return: "i32"}
  - name: hash
    description: "Murmur3 of the values in turn, from the seed 42. A null leaves the hash as it is."
    impls:
      - {args: [{name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i32"}
  - name: xxhash64
    description: "The same by XXH64."
    impls:
      - {args: [{name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i64"}
  - name: fail
    description: "Raises an error on any row that reaches it. `like` only gives the call a type."
    impls:
      - {args: [{name: message, value: "string"}, {name: like, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any2?"}
  - name: fails
    description: "Whether evaluating `x` raises an error on this row. It raises none itself."
    impls:
      - {args: [{name: x, value: "any1"}], nullability: DECLARED_OUTPUT, return: "boolean"}
# These take a task's rows in their order.
aggregate_functions:
  - name: first
    description: "The first value that is not null."
    impls:
      - {args: [{name: x, value: "any1"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: last
    description: "The last value that is not null."
    impls:
      - {args: [{name: x, value: "any1"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: running_sum
    description: "The sum in the call's output type. It is zero over no values, and null if it overflowed at any row."
    impls:
      - {args: [{name: x, value: "i32"}], nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}], nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}], nullability: DECLARED_OUTPUT, return: "decimal?<38,S1>"}
  - name: moments
    description: "The count, the mean and the sum of squared deviations from it."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "struct<fp64,fp64,fp64>"}
  - name: merge_moments
    description: "The moments of all the values that these moments are of."
    impls:
      - {args: [{name: count, value: "fp64"}, {name: mean, value: "fp64"}, {name: squares, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "struct<fp64,fp64,fp64>"}
# Any call in a window relation may have the option `bound_overflow` with the value WRAP. A range's offsets are then added
# to the order's key in its own type, and each end of the frame only moves on from where it was for the row before.
window_functions:
  - name: overflowing_offset
    description: >-
      An offset of the call's range that wrapped around for this row, or null. A preceding one is negative. An end that
      has no row left to pass computes no bound.
    impls:
      - {args: [], options: {bound_overflow: {values: [WRAP]}}, nullability: DECLARED_OUTPUT, return: "i64?",
         window_type: PARTITION}
