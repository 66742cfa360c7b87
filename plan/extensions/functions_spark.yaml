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
  - name: octet_length
    description: "The number of bytes."
    impls:
      - {args: [{name: text, value: "binary"}], return: "i32"}
  - name: bit_length
    description: "The number of bits."
    impls:
      - {args: [{name: text, value: "binary"}], return: "i32"}
  - name: lower
    description: "`text` in lower case. Under Spark that is by Unicode 16, or the option `unicode`."
    impls:
      - {args: [{name: text, value: "binary"}], options: {char_set: {values: ["UTF8", "ASCII_ONLY"]}, full_unicode: {values: ["TRUE", "FALSE"]}, unicode: {values: ["VERSION_16", "VERSION_17"]}}, return: "binary"}
  - name: upper
    description: "`text` in upper case. Under Spark that is by Unicode 16, or the option `unicode`."
    impls:
      - {args: [{name: text, value: "binary"}], options: {char_set: {values: ["UTF8", "ASCII_ONLY"]}, full_unicode: {values: ["TRUE", "FALSE"]}, unicode: {values: ["VERSION_16", "VERSION_17"]}}, return: "binary"}
  - name: reverse_string
    description: "The characters from the last to the first."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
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
  - name: repeat
    description: "`count` copies of `text`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: count, value: "i32"}], return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: count, value: "i64"}], return: "binary"}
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
  - name: replace
    description: "`text` with `new` in place of each `old`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: old, value: "binary"}, {name: new, value: "binary"}], options: {case_sensitivity: {values: ["CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"]}}, return: "binary"}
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
  - name: like_any
    description: "Whether `text` is `like` any of the patterns."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}], variadic: {min: 1}, return: "boolean"}
  - name: like_all
    description: "Whether `text` is `like` all of the patterns."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}], variadic: {min: 1}, return: "boolean"}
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
      - {args: [{name: x, value: "decimal<P1,S1>"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "precision = S1 > 0 ? min(P1 - S1 + 1, 38) : P1\ndecimal<precision, 0>"}
      - {args: [{name: x, value: "i32"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "i8"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "i16"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "i64"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "fp64"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "fp32"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
  - name: floor
    description: "The greatest whole number that is not above `x`."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "precision = S1 > 0 ? min(P1 - S1 + 1, 38) : P1\ndecimal<precision, 0>"}
      - {args: [{name: x, value: "i32"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "i8"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "i16"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "i64"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "fp64"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
      - {args: [{name: x, value: "fp32"}], options: {overflow: {values: ["SATURATE", "ERROR"]}}, return: "i64"}
  - name: is_nan
    description: "Whether `x` is NaN, which a null is not."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "boolean"}
      - {args: [{name: x, value: "fp32"}], nullability: DECLARED_OUTPUT, return: "boolean"}
  - name: round
    description: "`x` rounded to `places`, which may be negative; by default half up. A float counts as the `digits` that Java prints for it as a double."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "scale = max(0, min(S1, integer_parameter(places)))\nprecision = min(max(P1 - S1 + 1 + scale, 1 - integer_parameter(places)), 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "scale = max(0, min(S1, integer_parameter(places)))\nprecision = min(max(P1 - S1 + 1 + scale, 1 - integer_parameter(places)), 38)\ndecimal?<precision, scale>"}
      - {args: [{name: x, value: "i32"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp64"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: places, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "fp32"}, {name: places, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN", "CEILING", "FLOOR"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: rint
    description: "The nearest whole number, or of two the even one."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: sign
    description: "1 or -1, or `x` if that is a zero or NaN."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: degrees
    description: "Radians as degrees."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: radians
    description: "Degrees as radians."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: exp
    description: "e to the power `x`. Like all real functions here, it has the bits of Java's `StrictMath`."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: expm1
    description: "`exp(x) - 1`."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: ln
    description: "The natural logarithm. Like the others, it is null from its pole down."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: log2
    description: "The logarithm to base 2."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: log10
    description: "The logarithm to base 10."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: log1p
    description: "`ln(1 + x)`."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: log
    description: "The logarithm to `base`."
    impls:
      - {args: [{name: base, value: "fp64"}, {name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
  - name: pow
    description: "`x` to the power `y`."
    impls:
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], return: "fp64"}
  - name: cbrt
    description: "The cube root."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: hypot
    description: "The distance of the point (`x`, `y`) from the origin."
    impls:
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], return: "fp64"}
  - name: asin
    description: "The inverse sine."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: acos
    description: "The inverse cosine."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: atan
    description: "The inverse tangent."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: atan2
    description: "The angle of the point (`x`, `y`)."
    impls:
      - {args: [{name: y, value: "fp64"}, {name: x, value: "fp64"}], return: "fp64"}
  - name: sinh
    description: "The hyperbolic sine."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: cosh
    description: "The hyperbolic cosine."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: tanh
    description: "The hyperbolic tangent."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: asinh
    description: "The inverse hyperbolic sine."
    impls:
      - {args: [{name: x, value: "fp64"}], options: {formula: {values: ["TEXTBOOK", "FDLIBM"]}}, return: "fp64"}
  - name: acosh
    description: "The inverse hyperbolic cosine."
    impls:
      - {args: [{name: x, value: "fp64"}], options: {formula: {values: ["TEXTBOOK", "FDLIBM"]}}, return: "fp64"}
  - name: atanh
    description: "The inverse hyperbolic tangent."
    impls:
      - {args: [{name: x, value: "fp64"}], return: "fp64"}
  - name: nanvl
    description: "`x`, or `y` where `x` is NaN."
    impls:
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp32"}], nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "fp32"}, {name: y, value: "fp32"}], nullability: DECLARED_OUTPUT, return: "fp32?"}
  - name: factorial
    description: "The factorial of 0 to 20, and otherwise null."
    impls:
      - {args: [{name: n, value: "i32"}], nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: width_bucket
    description: "Which of `count` equal parts of the way from `start` to `end` has `x`, from 1. It is 0 before the way, and `count + 1` from its end on."
    impls:
      - {args: [{name: x, value: "fp64"}, {name: start, value: "fp64"}, {name: end, value: "fp64"}, {name: count, value: "i32"}], nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "fp64"}, {name: start, value: "fp64"}, {name: end, value: "fp64"}, {name: count, value: "i64"}], nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: bit_count
    description: "The bits that are set in `x` as an `i64`."
    impls:
      - {args: [{name: x, value: "i32"}], return: "i32"}
      - {args: [{name: x, value: "i8"}], return: "i32"}
      - {args: [{name: x, value: "i16"}], return: "i32"}
      - {args: [{name: x, value: "i64"}], return: "i32"}
      - {args: [{name: x, value: "boolean"}], return: "i32"}
  - name: bit_get
    description: "A bit of `x`, counted from 0 at the lowest, as an `i8`. A position outside the type is an error."
    impls:
      - {args: [{name: x, value: "i32"}, {name: position, value: "i32"}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: position, value: "i32"}], return: "i32"}
      - {args: [{name: x, value: "i16"}, {name: position, value: "i32"}], return: "i32"}
      - {args: [{name: x, value: "i64"}, {name: position, value: "i32"}], return: "i32"}
  - name: bitmap_bucket_number
    description: "Which of a series of bitmaps of 32,768 bits has the bit for `x`."
    impls:
      - {args: [{name: x, value: "i32"}], return: "i64"}
      - {args: [{name: x, value: "i64"}], return: "i64"}
  - name: bitmap_bit_position
    description: "Where that bitmap has it."
    impls:
      - {args: [{name: x, value: "i32"}], return: "i64"}
      - {args: [{name: x, value: "i64"}], return: "i64"}
  - name: bitmap_count
    description: "The bits that are set in the bytes."
    impls:
      - {args: [{name: bitmap, value: "binary"}], return: "i64"}
  - name: bin
    description: "The 64 bits of `x`, without the leading zeros."
    impls:
      - {args: [{name: x, value: "i32"}], return: "binary"}
      - {args: [{name: x, value: "i64"}], return: "binary"}
  - name: conv
    description: "The 64-bit number that `text` starts with in the base `from`, in the base `to`. It has a sign only if `to` is negative."
    impls:
      - {args: [{name: text, value: "binary"}, {name: from, value: "i32"}, {name: to, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: format_number
    description: "`x` rounded half to even, with so many digits after and before the point, and a comma between groups of `group`. A float takes at most 2 places."
    impls:
      - {args: [{name: x, value: "i32"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i32"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "fp64"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "fp64"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "fp32"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "fp32"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: least_places, value: "i32", constant: true}, {name: most_places, value: "i32", constant: true}, {name: least_whole, value: "i32", constant: true}, {name: group, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: least_places, value: "i64", constant: true}, {name: most_places, value: "i64", constant: true}, {name: least_whole, value: "i64", constant: true}, {name: group, value: "i64", constant: true}], return: "binary"}
  - name: to_number
    description: "The decimal that `text` spells by a `pattern` such as `S$999,999.00`, which must have a digit before its point."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P1,S1>"}
  - name: to_char
    description: "`x` as text by such a pattern."
    impls:
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: pattern, value: "string", constant: true}], return: "binary"}
  - name: cast
    description: "`x` in the type of `like`, whose value is not read. It casts among numbers, booleans and strings, between dates and strings, and lists, maps and structs of those element by element. `digits` are those that Java prints for a float. With bounded `exponents`, `0e38` is no decimal."
    impls:
      - {args: [{name: x, value: "any1"}, {name: like, value: "any2"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, digits: {values: ["JAVA_17", "SHORTEST"]}, exponents: {values: ["ANY", "BOUNDED"]}}, nullability: DECLARED_OUTPUT, return: "any2?"}
  - name: integer_bytes
    description: "The bytes of `x`, the highest first."
    impls:
      - {args: [{name: x, value: "i32"}], return: "binary"}
      - {args: [{name: x, value: "i8"}], return: "binary"}
      - {args: [{name: x, value: "i16"}], return: "binary"}
      - {args: [{name: x, value: "i64"}], return: "binary"}
  - name: nested_text
    description: "The text of `x`, whose innermost values are text already."
    impls:
      - {args: [{name: x, value: "list<any1>"}], options: {notation: {values: ["CAST", "LEGACY", "PRETTY"]}}, return: "binary"}
      - {args: [{name: x, value: "map<any1,any6>"}], options: {notation: {values: ["CAST", "LEGACY", "PRETTY"]}}, return: "binary"}
      - {args: [{name: x, value: "any1"}], options: {notation: {values: ["CAST", "LEGACY", "PRETTY"]}}, return: "binary"}
  - name: reinterpret
    description: "The value of the type of `like` that is stored as the same integer, as a float is by its bits. If there is none it is null, unless ANSI mode is asked for."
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
  - name: year_of_week
    description: "The year of the ISO week."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: weekday
    description: "The day of the week, from 0 on Monday."
    impls:
      - {args: [{name: date, value: "date"}], return: "i32"}
  - name: hour
    description: "The hour on the wall clock of `zone`. That is the seconds by which it is ahead of UTC, or its rules as `farro_kernels::spark::datetime::Zone::from_bytes` reads them. A timestamp with no zone ignores it."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "i32"}
  - name: minute
    description: "The minute on such a clock."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "i32"}
  - name: second
    description: "The second on such a clock."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "i32"}
  - name: second_with_fraction
    description: "The same to six places."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "decimal<8, 6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "decimal<8, 6>"}
  - name: last_day
    description: "The last day of the month."
    impls:
      - {args: [{name: date, value: "date"}], return: "date"}
  - name: next_day
    description: "The first later date that is `weekday` days after a Thursday."
    impls:
      - {args: [{name: date, value: "date"}, {name: weekday, value: "i32"}], return: "date"}
  - name: trunc
    description: "The first day of the period. Here and below that is a day, unless the option names another."
    impls:
      - {args: [{name: date, value: "date"}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "date"}
  - name: date_trunc
    description: "The start of the period on the wall clock. `format` only names the period. `CHECKED` fails on an overflow for the shortest periods too, and `AT_OFFSET` also takes, of two midnights, that at the time's own offset."
    impls:
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: format, value: "binary", constant: true}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}, start: {values: ["WRAPPING", "CHECKED", "AT_OFFSET"]}}, return: "precision_timestamp<6>"}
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
  - name: subtract_dates
    description: "The same in microseconds, and checked."
    impls:
      - {args: [{name: end, value: "date"}, {name: start, value: "date"}], return: "i64"}
  - name: add_months
    description: "The same day of another month, or that month's last."
    impls:
      - {args: [{name: date, value: "date"}, {name: months, value: "i32"}], return: "date"}
  - name: date_add_interval
    description: "The date so many months and then days later."
    impls:
      - {args: [{name: date, value: "date"}, {name: months, value: "i32"}, {name: days, value: "i32"}], return: "date"}
  - name: add_interval
    description: "`time` with months and then days added on the wall clock, after which `micros` elapse."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i32"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: months, value: "i32"}, {name: days, value: "i32"}, {name: micros, value: "i64"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp<6>"}
  - name: add_day_time
    description: "The same for the whole days in `micros` and their rest."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i32"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: micros, value: "i64"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i32"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i32"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i32", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i8", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i16", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i64"}, {name: zone, value: "i64", constant: true}], return: "precision_timestamp<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: micros, value: "i64"}, {name: zone, value: "binary", constant: true}], return: "precision_timestamp<6>"}
  - name: timestamp_add
    description: "The same for `count` periods."
    impls:
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i32"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i8"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i16"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp_tz<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
      - {args: [{name: count, value: "i64"}, {name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "precision_timestamp<6>"}
  - name: timestamp_diff
    description: "The whole periods from `start` to `end` on the wall clock."
    impls:
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp_tz<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
      - {args: [{name: start, value: "precision_timestamp<6>"}, {name: end, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {period: {values: ["MICROSECOND", "MILLISECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"]}}, return: "i64"}
  - name: subtract_timestamps
    description: "The same in microseconds."
    impls:
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "i64"}
  - name: months_between
    description: "The same in months of 31 days, to 8 places if `is_rounded`. They are whole between equal days of the month, and between last ones."
    impls:
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i32", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i8", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i16", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i64", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "binary", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i32", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i8", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i16", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i64", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp_tz<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "binary", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i32", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i8", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i16", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i64", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp_tz<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "binary", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i32", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i8", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i16", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "i64", constant: true}], return: "fp64"}
      - {args: [{name: end, value: "precision_timestamp<6>"}, {name: start, value: "precision_timestamp<6>"}, {name: is_rounded, value: "boolean"}, {name: zone, value: "binary", constant: true}], return: "fp64"}
  - name: make_date
    description: "A date from its fields. One that is out of range is an error in legacy mode too."
    impls:
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
  - name: make_timestamp
    description: "The same for a timestamp in the type of `like`. `seconds` has six places, and may be 60."
    impls:
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
  - name: make_timestamp_in
    description: "The same in the zone that has this name."
    impls:
      - {args: [{name: year, value: "i32"}, {name: month, value: "i32"}, {name: day, value: "i32"}, {name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P6,S6>"}, {name: name, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
  - name: timestamp_at
    description: "The timestamp at so many nanoseconds into a date: in the zone that has this name, or with no zone."
    impls:
      - {args: [{name: date, value: "date"}, {name: nanos, value: "i32"}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: date, value: "date"}, {name: nanos, value: "i64"}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: date, value: "date"}, {name: nanos, value: "i32"}, {name: name, value: "binary"}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: date, value: "date"}, {name: nanos, value: "i64"}, {name: name, value: "binary"}], return: "precision_timestamp_tz<6>"}
  - name: make_time
    description: "The nanoseconds since midnight. `seconds` has six places."
    impls:
      - {args: [{name: hour, value: "i32"}, {name: minute, value: "i32"}, {name: seconds, value: "decimal<P3,S3>"}], return: "i64"}
  - name: convert_time
    description: "`x` in the type of `like`, by the wall clock. A result out of range is null in TRY mode, and otherwise an error."
    impls:
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "date"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "date"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "date"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "date"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "date?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
  - name: from_utc_timestamp
    description: "What the wall clock of the zone that has this name shows at `time`. A name is an offset, or a region that the host knows."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: name, value: "binary"}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: name, value: "binary"}], return: "precision_timestamp<6>"}
  - name: to_utc_timestamp
    description: "When that clock shows `time`."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: name, value: "binary"}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: name, value: "binary"}], return: "precision_timestamp<6>"}
  - name: convert_timezone
    description: "What the wall clock of `to` shows when that of `from` shows `time`."
    impls:
      - {args: [{name: from, value: "binary"}, {name: to, value: "binary"}, {name: time, value: "precision_timestamp_tz<6>"}], return: "precision_timestamp_tz<6>"}
      - {args: [{name: from, value: "binary"}, {name: to, value: "binary"}, {name: time, value: "precision_timestamp<6>"}], return: "precision_timestamp<6>"}
  - name: to_units
    description: "`x / unit` in the type of `like`. With a rounding it is a whole number, and otherwise the nearest that the type has."
    impls:
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "fp32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "fp32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "fp32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "fp32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "fp32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "fp32?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, rounding: {values: ["FLOOR", "TRUNCATE"]}}, nullability: DECLARED_OUTPUT, return: "decimal?<P2,S2>"}
  - name: from_units
    description: "`x * unit` to the nearest whole number, in the type of `like`. One that is out of range is an error in legacy mode too."
    impls:
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: like, value: "precision_timestamp<6>"}, {name: unit, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
  - name: seconds_to_timestamp
    description: "The cast of a number to a timestamp. An integer saturates and a decimal wraps. So does a float saturate in legacy mode."
    impls:
      - {args: [{name: x, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "fp64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "fp32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: x, value: "decimal<P1,S1>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
  - name: make_ym_interval
    description: "The months in all."
    impls:
      - {args: [{name: years, value: "i32"}, {name: months, value: "i32"}], return: "i32"}
  - name: make_dt_interval
    description: "The microseconds in all. `seconds` has six places."
    impls:
      - {args: [{name: days, value: "i32"}, {name: hours, value: "i32"}, {name: minutes, value: "i32"}, {name: seconds, value: "decimal<P4,S4>"}], return: "i64"}
  - name: multiply_interval
    description: "`x * count` to the nearest whole number, with a tie away from zero."
    impls:
      - {args: [{name: x, value: "i32"}, {name: count, value: "i32"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "i8"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "i16"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "i64"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "fp64"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "fp32"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "decimal<P2,S2>"}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i32"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i8"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i16"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i64"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "fp64"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "fp32"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "decimal<P2,S2>"}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i32"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i8"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i16"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i64"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "fp64"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "fp32"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "decimal<P2,S2>"}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i32"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i8"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i16"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i64"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "fp64"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "fp32"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "decimal<P2,S2>"}], return: "i64"}
  - name: divide_interval
    description: "The same for `x / count`."
    impls:
      - {args: [{name: x, value: "i32"}, {name: count, value: "i32"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "i8"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "i16"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "i64"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "fp64"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "fp32"}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: count, value: "decimal<P2,S2>"}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i32"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i8"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i16"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "i64"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "fp64"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "fp32"}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: count, value: "decimal<P2,S2>"}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i32"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i8"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i16"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "i64"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "fp64"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "fp32"}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: count, value: "decimal<P2,S2>"}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i32"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i8"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i16"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "i64"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "fp64"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "fp32"}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: count, value: "decimal<P2,S2>"}], return: "i64"}
  - name: divide_intervals
    description: "`x div y`, which wraps at the width of `x`."
    impls:
      - {args: [{name: x, value: "i32"}, {name: y, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i8"}, {name: y, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i16"}, {name: y, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "i64"}, {name: y, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: interval_part
    description: "`x / unit % cycle`, rounded towards zero, as the stored integer of the type of `like`."
    impls:
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i32"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i8"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i16"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i32"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i8"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i16"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "i64"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i32", constant: true}, {name: cycle, value: "i32", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i8", constant: true}, {name: cycle, value: "i8", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i16", constant: true}, {name: cycle, value: "i16", constant: true}], return: "decimal<P2,S2>"}
      - {args: [{name: x, value: "i64"}, {name: like, value: "decimal<P2,S2>"}, {name: unit, value: "i64", constant: true}, {name: cycle, value: "i64", constant: true}], return: "decimal<P2,S2>"}
  - name: truncate_to_unit
    description: "`x - x % unit`."
    impls:
      - {args: [{name: x, value: "i32"}, {name: unit, value: "i32", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: unit, value: "i8", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: unit, value: "i16", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i32"}, {name: unit, value: "i64", constant: true}], return: "i32"}
      - {args: [{name: x, value: "i8"}, {name: unit, value: "i32", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: unit, value: "i8", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: unit, value: "i16", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i8"}, {name: unit, value: "i64", constant: true}], return: "i8"}
      - {args: [{name: x, value: "i16"}, {name: unit, value: "i32", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: unit, value: "i8", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: unit, value: "i16", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i16"}, {name: unit, value: "i64", constant: true}], return: "i16"}
      - {args: [{name: x, value: "i64"}, {name: unit, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: unit, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: unit, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: x, value: "i64"}, {name: unit, value: "i64", constant: true}], return: "i64"}
  - name: time_diff
    description: "`(end - start) / unit` for two times of day, rounded towards zero. `unit` may be negative."
    impls:
      - {args: [{name: start, value: "i32"}, {name: end, value: "i32"}, {name: unit, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i32"}, {name: end, value: "i32"}, {name: unit, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i32"}, {name: end, value: "i32"}, {name: unit, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i32"}, {name: end, value: "i32"}, {name: unit, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i64"}, {name: end, value: "i64"}, {name: unit, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i64"}, {name: end, value: "i64"}, {name: unit, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i64"}, {name: end, value: "i64"}, {name: unit, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: start, value: "i64"}, {name: end, value: "i64"}, {name: unit, value: "i64", constant: true}], return: "i64"}
  - name: time_add
    description: "A time of day so many microseconds later, to `places` of a second. It must stay in its day. `precision` and `field` are not read."
    impls:
      - {args: [{name: nanos, value: "i32"}, {name: precision, value: "i32", constant: true}, {name: micros, value: "i32"}, {name: field, value: "i32", constant: true}, {name: places, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i32"}, {name: precision, value: "i8", constant: true}, {name: micros, value: "i32"}, {name: field, value: "i8", constant: true}, {name: places, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i32"}, {name: precision, value: "i16", constant: true}, {name: micros, value: "i32"}, {name: field, value: "i16", constant: true}, {name: places, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i32"}, {name: precision, value: "i64", constant: true}, {name: micros, value: "i32"}, {name: field, value: "i64", constant: true}, {name: places, value: "i64", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i64"}, {name: precision, value: "i32", constant: true}, {name: micros, value: "i64"}, {name: field, value: "i32", constant: true}, {name: places, value: "i32", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i64"}, {name: precision, value: "i8", constant: true}, {name: micros, value: "i64"}, {name: field, value: "i8", constant: true}, {name: places, value: "i8", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i64"}, {name: precision, value: "i16", constant: true}, {name: micros, value: "i64"}, {name: field, value: "i16", constant: true}, {name: places, value: "i16", constant: true}], return: "i64"}
      - {args: [{name: nanos, value: "i64"}, {name: precision, value: "i64", constant: true}, {name: micros, value: "i64"}, {name: field, value: "i64", constant: true}, {name: places, value: "i64", constant: true}], return: "i64"}
  - name: date_format
    description: "A date, or the wall clock, by one of the patterns of `farro_kernels::spark::datetime::Pattern`."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "binary", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "binary", constant: true}], return: "binary"}
      - {args: [{name: date, value: "date"}, {name: pattern, value: "string", constant: true}], return: "binary"}
  - name: from_unixtime
    description: "The same for seconds since 1970, which wrap as microseconds."
    impls:
      - {args: [{name: seconds, value: "i32"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i32"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i32"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i32"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i32"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "binary", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i64"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i64"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i64"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i64"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: seconds, value: "i64"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "binary", constant: true}], return: "binary"}
  - name: to_timestamp
    description: "The timestamp in the type of `like` that a text spells by such a pattern. One that is out of range is an error in legacy mode too."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
  - name: unix_timestamp
    description: "The seconds since 1970, rounded towards zero: of such a text, of a timestamp, or at the start of a date."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "date"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "date"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "date"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "date"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "date"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: to_time
    description: "The nanoseconds since midnight that a text spells: by such a pattern, or in ASCII as for a cast."
    impls:
      - {args: [{name: text, value: "binary"}], options: {fraction: {values: ["MICROSECONDS", "NANOSECONDS"]}}, return: "i64"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}], options: {fraction: {values: ["MICROSECONDS", "NANOSECONDS"]}}, return: "i64"}
  - name: print_timestamp
    description: "The cast of a timestamp to a string."
    impls:
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: time, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], return: "binary"}
  - name: parse_timestamp
    description: "The cast of a string to the type of `like`. It may name its own zone."
    impls:
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp_tz<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp_tz?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "precision_timestamp<6>"}, {name: zone, value: "binary", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, before_time: {values: ["NOTHING", "WHITE_SPACE"]}}, nullability: DECLARED_OUTPUT, return: "precision_timestamp?<6>"}
  - name: print_time
    description: "The cast of a time of day to a string."
    impls:
      - {args: [{name: nanos, value: "i32"}], return: "binary"}
      - {args: [{name: nanos, value: "i64"}], return: "binary"}
  - name: parse_time
    description: "The cast of a string to a time of day."
    impls:
      - {args: [{name: text, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, fraction: {values: ["MICROSECONDS", "NANOSECONDS"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: print_interval
    description: "The cast of an interval to a string. `start` and `end` are its fields, from 0 for the year to 5 for the second."
    impls:
      - {args: [{name: x, value: "i32"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i32"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i32"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i32"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], return: "binary"}
  - name: parse_interval
    description: "The cast of a string to such an interval, in the type of `like`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: like, value: "i32"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i32"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i32"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i32"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i8"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i8"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i8"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i8"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i16"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i16"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i16"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i16"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i64"}, {name: start, value: "i32", constant: true}, {name: end, value: "i32", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i64"}, {name: start, value: "i8", constant: true}, {name: end, value: "i8", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i64"}, {name: start, value: "i16", constant: true}, {name: end, value: "i16", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
      - {args: [{name: text, value: "binary"}, {name: like, value: "i64"}, {name: start, value: "i64", constant: true}, {name: end, value: "i64", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: size
    description: "The number of items or entries. In legacy mode that of a null is -1."
    impls:
      - {args: [{name: x, value: "list<any1>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "map<any1,any6>"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "i32?"}
  - name: array_item
    description: "The item at `index`, which counts from 0. Past either end it fails or is null."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: index, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: list, value: "list<any1>"}, {name: index, value: "i8"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: list, value: "list<any1>"}, {name: index, value: "i16"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: list, value: "list<any1>"}, {name: index, value: "i64"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: element_at
    description: "The item at `position`, which counts from 1 or back from -1. Past either end it fails, or is `default` or null."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: position, value: "i32"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: list, value: "list<any1>"}, {name: position, value: "i32"}, {name: default, value: "any3", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: array_field
    description: "One field of each struct, counted from 0."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: index, value: "i32", constant: true}], return: "list<any1>"}
  - name: slice
    description: "Up to `length` items from `start`, which counts from 1 or back from -1."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: start, value: "i32"}, {name: length, value: "i32"}], return: "list<any1>"}
  - name: array_reverse
    description: "The items from the last to the first."
    impls:
      - {args: [{name: list, value: "list<any1>"}], return: "list<any1>"}
  - name: array_min
    description: "The least item that is not null."
    impls:
      - {args: [{name: list, value: "list<any1>"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: array_max
    description: "The greatest item that is not null."
    impls:
      - {args: [{name: list, value: "list<any1>"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: sort_array
    description: "A stable sort, in which nulls are least. `zeros` says whether -0.0 is less than 0.0."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: ascending, value: "boolean", constant: true}], options: {zeros: {values: ["EQUAL", "SIGNED"]}}, return: "list<any1>"}
  - name: array_join
    description: "The strings with `delimiter` between them. A null is replaced, or else left out."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: delimiter, value: "binary"}], return: "binary"}
      - {args: [{name: list, value: "list<any1>"}, {name: delimiter, value: "binary"}, {name: replacement, value: "binary"}], return: "binary"}
  - name: array_contains
    description: "Whether an item equals `value`. It is null if none does, and one is null."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: value, value: "any2"}], nullability: DECLARED_OUTPUT, return: "boolean?"}
  - name: array_position
    description: "The position of the first item that equals `value`, counted from 1, or 0."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: value, value: "any2"}], return: "i64"}
  - name: array_remove
    description: "The items that do not equal `value`."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: value, value: "any2"}], return: "list<any1>"}
  - name: array_distinct
    description: "The first occurrence of each item, with floats normalized."
    impls:
      - {args: [{name: list, value: "list<any1>"}], return: "list<any1>"}
  - name: array_union
    description: "The distinct items of both lists."
    impls:
      - {args: [{name: x, value: "list<any1>"}, {name: y, value: "list<any2>"}], return: "list<any1>"}
  - name: array_intersect
    description: "The distinct items of `x` that `y` has too."
    impls:
      - {args: [{name: x, value: "list<any1>"}, {name: y, value: "list<any2>"}], return: "list<any1>"}
  - name: array_except
    description: "The distinct items of `x` that `y` lacks."
    impls:
      - {args: [{name: x, value: "list<any1>"}, {name: y, value: "list<any2>"}], return: "list<any1>"}
  - name: arrays_overlap
    description: "Whether the lists share an item. It is null if only a null could make them."
    impls:
      - {args: [{name: x, value: "list<any1>"}, {name: y, value: "list<any2>"}], nullability: DECLARED_OUTPUT, return: "boolean?"}
  - name: array_concat
    description: "The items of each list in turn."
    impls:
      - {args: [{name: list, value: "list<any1>"}], variadic: {min: 1}, return: "list<any1>"}
  - name: flatten
    description: "The items of the lists in a list. It is null if one of those is."
    impls:
      - {args: [{name: list, value: "list<any1>"}], nullability: DECLARED_OUTPUT, return: "list?<any1>"}
  - name: arrays_zip
    description: "Structs of the lists' first items, their second, and so on. Shorter lists give nulls."
    impls:
      - {args: [{name: list, value: "list<any1>"}], variadic: {min: 1}, return: "list<any1>"}
  - name: sequence
    description: "The values from `start` up to and with `stop`, by a step of 1 or -1 unless one is given."
    impls:
      - {args: [{name: start, value: "i32"}, {name: stop, value: "i32"}], return: "list<any1>"}
      - {args: [{name: start, value: "i8"}, {name: stop, value: "i8"}], return: "list<any1>"}
      - {args: [{name: start, value: "i16"}, {name: stop, value: "i16"}], return: "list<any1>"}
      - {args: [{name: start, value: "i64"}, {name: stop, value: "i64"}], return: "list<any1>"}
      - {args: [{name: start, value: "i32"}, {name: stop, value: "i32"}, {name: step, value: "i32"}], return: "list<any1>"}
      - {args: [{name: start, value: "i8"}, {name: stop, value: "i8"}, {name: step, value: "i8"}], return: "list<any1>"}
      - {args: [{name: start, value: "i16"}, {name: stop, value: "i16"}, {name: step, value: "i16"}], return: "list<any1>"}
      - {args: [{name: start, value: "i64"}, {name: stop, value: "i64"}, {name: step, value: "i64"}], return: "list<any1>"}
      - {args: [{name: start, value: "date"}, {name: stop, value: "date"}], return: "list<any1>"}
      - {args: [{name: start, value: "date"}, {name: stop, value: "date"}, {name: step, value: "i32"}], return: "list<any1>"}
  - name: month_sequence
    description: "The dates from `start` up to and with `stop` that are a multiple of `months` from it."
    impls:
      - {args: [{name: start, value: "date"}, {name: stop, value: "date"}, {name: months, value: "i32", constant: true}], return: "list<any1>"}
  - name: array_repeat
    description: "A list that has `value`, which may be null, `count` times."
    impls:
      - {args: [{name: value, value: "any1"}, {name: count, value: "i32"}], nullability: DECLARED_OUTPUT, return: "list?<any1>"}
  - name: array_insert
    description: "The list with `value`, which may be null, at `position`. Nulls fill a gap."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: position, value: "i32"}, {name: value, value: "any3"}], nullability: DECLARED_OUTPUT, return: "list?<any1>"}
  - name: map_value
    description: "The value of `key`, or null."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}, {name: key, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: map_keys
    description: "The keys."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}], return: "list<any1>"}
  - name: map_values
    description: "The values."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}], return: "list<any1>"}
  - name: map_entries
    description: "Structs of a key and its value."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}], return: "list<any1>"}
  - name: map_from_arrays
    description: "A map from lists of one length. Its keys cannot be floats, and a null key fails."
    impls:
      - {args: [{name: keys, value: "list<any1>"}, {name: values, value: "list<any2>"}], options: {duplicate_keys: {values: ["EXCEPTION", "LAST_WIN"]}}, return: "map<any1,any6>"}
  - name: map_from_entries
    description: "The same from structs of a key and a value. It is null if one of those is."
    impls:
      - {args: [{name: entries, value: "list<any1>"}], options: {duplicate_keys: {values: ["EXCEPTION", "LAST_WIN"]}}, nullability: DECLARED_OUTPUT, return: "map?<any1,any6>"}
  - name: map_concat
    description: "The same from the entries of each map in turn."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}], variadic: {min: 1}, options: {duplicate_keys: {values: ["EXCEPTION", "LAST_WIN"]}}, return: "map<any1,any6>"}
  - name: transform
    description: "`function` of each item, and of its index if it takes that."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: function, value: "func<any1 -> any2>"}], return: "list<any1>"}
  - name: filter
    description: "The items for which `function`, which may take their index too, is true."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: function, value: "func<any1 -> any2>"}], return: "list<any1>"}
  - name: exists
    description: "The `or` of `function` of each item, up to the first that is true."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: function, value: "func<any1 -> any2>"}], nullability: DECLARED_OUTPUT, return: "boolean?"}
  - name: forall
    description: "The `and` of `function` of each item, up to the first that is false."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: function, value: "func<any1 -> any2>"}], nullability: DECLARED_OUTPUT, return: "boolean?"}
  - name: aggregate
    description: "`finish` of the state that `merge` makes of a state and each item in turn, from `zero`."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: zero, value: "any2"}, {name: merge, value: "func<any1 -> any3>"}, {name: finish, value: "func<any1 -> any4>"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: zip_with
    description: "`function` of the lists' first items, their second, and so on. A shorter list gives nulls."
    impls:
      - {args: [{name: x, value: "list<any1>"}, {name: y, value: "list<any2>"}, {name: function, value: "func<any1 -> any3>"}], return: "list<any1>"}
  - name: array_sort
    description: "A stable sort by `key` of each item."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: descending, value: "boolean", constant: true}, {name: nulls_first, value: "boolean", constant: true}, {name: key, value: "func<any1 -> any4>"}], return: "list<any1>"}
  - name: map_filter
    description: "The entries for which `function` of the key and the value is true."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}, {name: function, value: "func<any1 -> any2>"}], return: "map<any1,any6>"}
  - name: transform_values
    description: "The map with `function` of each key and value as its values."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}, {name: function, value: "func<any1 -> any2>"}], return: "map<any1,any6>"}
  - name: transform_keys
    description: "The same as its keys. On those it fails as `map_from_entries` does."
    impls:
      - {args: [{name: map, value: "map<any1,any6>"}, {name: function, value: "func<any1 -> any2>"}], options: {duplicate_keys: {values: ["EXCEPTION", "LAST_WIN"]}}, return: "map<any1,any6>"}
  - name: map_zip_with
    description: "A map from each key of either map to `function` of it and its two values."
    impls:
      - {args: [{name: x, value: "map<any1,any6>"}, {name: y, value: "map<any2,any7>"}, {name: function, value: "func<any1 -> any3>"}], return: "map<any1,any6>"}
  - name: concat_ws
    description: "The strings that are not null, with `separator` between each two. A list stands for its items."
    impls:
      - {args: [{name: separator, value: "binary"}, {name: text, value: "binary"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: separator, value: "binary"}, {name: text, value: "list<any2>"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: format_string
    description: "`format` with the values in place of its `%s` and `%d`, which may have a width."
    impls:
      - {args: [{name: format, value: "string", constant: true}, {name: value, value: "binary"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: format, value: "string", constant: true}, {name: value, value: "i32"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: format, value: "string", constant: true}, {name: value, value: "i8"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: format, value: "string", constant: true}, {name: value, value: "i16"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: format, value: "string", constant: true}, {name: value, value: "i64"}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary"}
  - name: elt
    description: "The value at `index`, which counts from 1. No other is evaluated."
    impls:
      - {args: [{name: index, value: "i32"}, {name: value, value: "binary"}], variadic: {min: 1}, options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: instr
    description: "Where `part` first stands, or 0."
    impls:
      - {args: [{name: text, value: "binary"}, {name: part, value: "binary"}], return: "i32"}
  - name: locate
    description: "Where `part` first stands from `start` on, or 0. That is so too if `start` is null."
    impls:
      - {args: [{name: start, value: "i32"}, {name: part, value: "binary"}, {name: text, value: "binary"}], nullability: DECLARED_OUTPUT, return: "i32?"}
  - name: find_in_set
    description: "Which of the items between the commas of `list` is `word`, or 0."
    impls:
      - {args: [{name: word, value: "binary"}, {name: list, value: "binary"}], return: "i32"}
  - name: substring_index
    description: "What precedes the delimiter number `count`, or follows it if that is negative."
    impls:
      - {args: [{name: text, value: "binary"}, {name: delimiter, value: "binary"}, {name: count, value: "i32"}], options: {overflow: {values: ["ERROR", "SATURATE"]}}, return: "binary"}
  - name: split_part
    description: "The field at `position`, which counts from 1 or back from -1, or an empty string."
    impls:
      - {args: [{name: text, value: "binary"}, {name: position, value: "i32"}, {name: delimiter, value: "string", constant: true}], options: {overflow: {values: ["ERROR", "SATURATE"]}}, return: "binary"}
  - name: trim_any
    description: "`text` without any of `characters` at either end."
    impls:
      - {args: [{name: text, value: "binary"}, {name: characters, value: "binary"}], return: "binary"}
  - name: ltrim_any
    description: "`text` without any of `characters` at its start."
    impls:
      - {args: [{name: text, value: "binary"}, {name: characters, value: "binary"}], return: "binary"}
  - name: rtrim_any
    description: "`text` without any of `characters` at its end."
    impls:
      - {args: [{name: text, value: "binary"}, {name: characters, value: "binary"}], return: "binary"}
  - name: lpad
    description: "`text` cut to `length`, or with `filler` before it up to that."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}, {name: filler, value: "binary"}], return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: length, value: "i64"}, {name: filler, value: "binary"}], return: "binary"}
  - name: rpad
    description: "`text` cut to `length`, or with `filler` after it up to that."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}, {name: filler, value: "binary"}], return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: length, value: "i64"}, {name: filler, value: "binary"}], return: "binary"}
  - name: lpad_bytes
    description: "`lpad` that counts bytes."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}, {name: filler, value: "binary"}], return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: length, value: "i64"}, {name: filler, value: "binary"}], return: "binary"}
  - name: rpad_bytes
    description: "`rpad` that counts bytes."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}, {name: filler, value: "binary"}], return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: length, value: "i64"}, {name: filler, value: "binary"}], return: "binary"}
  - name: substring_bytes
    description: "`substring` that counts bytes."
    impls:
      - {args: [{name: text, value: "binary"}, {name: start, value: "i32"}, {name: length, value: "i32"}], return: "binary"}
  - name: overlay
    description: "`text` with `new` in place of `length` characters from `start`, or if that is negative of its own."
    impls:
      - {args: [{name: text, value: "binary"}, {name: new, value: "binary"}, {name: start, value: "i32"}, {name: length, value: "i32"}], options: {overflow: {values: ["SILENT", "SATURATE"]}}, return: "binary"}
  - name: overlay_bytes
    description: "`overlay` that counts bytes."
    impls:
      - {args: [{name: text, value: "binary"}, {name: new, value: "binary"}, {name: start, value: "i32"}, {name: length, value: "i32"}], options: {overflow: {values: ["SILENT", "SATURATE"]}}, return: "binary"}
  - name: space
    description: "`count` spaces."
    impls:
      - {args: [{name: count, value: "i32"}], return: "binary"}
  - name: initcap
    description: "`text` with only the first character, and each after a space, in title case."
    impls:
      - {args: [{name: text, value: "binary"}], options: {unicode: {values: ["VERSION_16", "VERSION_17"]}}, return: "binary"}
  - name: translate
    description: "`text` with each character of `from` changed to its match in `to`, or dropped."
    impls:
      - {args: [{name: text, value: "binary"}, {name: from, value: "string", constant: true}, {name: to, value: "string", constant: true}], return: "binary"}
  - name: mask
    description: "`text` with each kind of character changed to its mask, unless that is empty."
    impls:
      - {args: [{name: text, value: "binary"}, {name: upper, value: "string", constant: true}, {name: lower, value: "string", constant: true}, {name: digit, value: "string", constant: true}, {name: other, value: "string", constant: true}, {name: categories, value: "binary", constant: true}], options: {units: {values: ["UTF_16", "CODE_POINTS"]}}, return: "binary"}
  - name: ascii
    description: "The code point of the first character, or 0."
    impls:
      - {args: [{name: text, value: "binary"}], return: "i32"}
  - name: chr
    description: "The character whose code point is the lowest byte of `code`."
    impls:
      - {args: [{name: code, value: "i32"}], return: "binary"}
      - {args: [{name: code, value: "i64"}], return: "binary"}
  - name: quote
    description: "`text` between single quotes, with a backslash before each of its own."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: levenshtein
    description: "The edit distance, or -1 if that is over `limit`."
    impls:
      - {args: [{name: left, value: "binary"}, {name: right, value: "binary"}], return: "i32"}
      - {args: [{name: left, value: "binary"}, {name: right, value: "binary"}, {name: limit, value: "i32"}], return: "i32"}
  - name: soundex
    description: "The American Soundex code."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: luhn_check
    description: "Whether `text` is digits that end with their Luhn checksum."
    impls:
      - {args: [{name: text, value: "binary"}], return: "boolean"}
  - name: check_char
    description: "What a `CHAR` column of `length` stores. It is an error to cut more than spaces."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}], return: "binary"}
  - name: check_varchar
    description: "The same for a `VARCHAR` column."
    impls:
      - {args: [{name: text, value: "binary"}, {name: length, value: "i32"}], return: "binary"}
  - name: rlike
    description: "Whether `pattern` matches anywhere."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "boolean"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "boolean"}
  - name: regexp_instr
    description: "Where `pattern` first matches, or 0."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}, positions: {values: ["CHARACTERS", "UTF_16"]}}, return: "i32"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}, positions: {values: ["CHARACTERS", "UTF_16"]}}, return: "i32"}
  - name: regexp_extract
    description: "A group of the first match, or an empty string."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: group, value: "i32", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: group, value: "i32", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "binary"}
  - name: regexp_extract_all
    description: "A group of each match."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: group, value: "i32", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "list<any1>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: group, value: "i32", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "list<any1>"}
  - name: regexp_replace
    description: "`text` with each match from `position` on replaced. In `replacement`, `$1` and `${name}` are groups."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: replacement, value: "string", constant: true}, {name: position, value: "i32", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "binary"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: replacement, value: "string", constant: true}, {name: position, value: "i32", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "binary"}
  - name: split
    description: "The fields between matches: at most `limit`, if that is positive."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: limit, value: "i32", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "list<any1>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: limit, value: "i32", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}}, return: "list<any1>"}
  - name: str_to_map
    description: "A map of the fields between matches of `pattern`, each split at the first match of `separator`."
    impls:
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: separator, value: "string", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}, duplicate_keys: {values: ["EXCEPTION", "LAST_WIN"]}}, return: "map<any1,any6>"}
      - {args: [{name: text, value: "binary"}, {name: pattern, value: "string", constant: true}, {name: separator, value: "string", constant: true}, {name: categories, value: "binary", constant: true}], options: {words: {values: ["ASCII", "UNICODE"]}, duplicate_keys: {values: ["EXCEPTION", "LAST_WIN"]}}, return: "map<any1,any6>"}
  - name: parse_url
    description: "A part of `url`, by default its host, as `java.net.URI` finds it."
    impls:
      - {args: [{name: url, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, part: {values: ["HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: url_parameter
    description: "The value of the first parameter named `key` in the query of `url`."
    impls:
      - {args: [{name: url, value: "binary"}, {name: key, value: "string", constant: true}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: url_encode
    description: "`text` with the escapes of an HTML form."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: url_decode
    description: "`text` without those. An escape is two hexadecimal digits, or in Java 17 any integer."
    impls:
      - {args: [{name: text, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}, escapes: {values: ["DIGITS", "INTEGER"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: md5
    description: "MD5, in hexadecimal."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "binary"}
  - name: sha1
    description: "SHA-1, in hexadecimal."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "binary"}
  - name: sha2
    description: "SHA-2 of 224, 256, 384 or 512 bits, in hexadecimal. 0 stands for 256, and any other gives null."
    impls:
      - {args: [{name: bytes, value: "binary"}, {name: bits, value: "i32"}], nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: crc32
    description: "The CRC-32."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "i64"}
  - name: hex_integer
    description: "A number in capital hexadecimal digits."
    impls:
      - {args: [{name: x, value: "i32"}], return: "binary"}
      - {args: [{name: x, value: "i64"}], return: "binary"}
  - name: unhex
    description: "The bytes that hexadecimal digits spell."
    impls:
      - {args: [{name: text, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: base64
    description: "Base 64, by default in lines of 76 digits."
    impls:
      - {args: [{name: bytes, value: "binary"}], options: {chunked: {values: ["TRUE", "FALSE"]}}, return: "binary"}
  - name: unbase64
    description: "The bytes that base 64 spells. All that is no digit is skipped."
    impls:
      - {args: [{name: text, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: unbase64_strictly
    description: "The same, but only white space is skipped."
    impls:
      - {args: [{name: text, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: encode
    description: "`text` in a character set, by default UTF-8."
    impls:
      - {args: [{name: text, value: "binary"}], options: {charset: {values: ["US_ASCII", "ISO_8859_1", "UTF_8", "UTF_16", "UTF_16BE", "UTF_16LE"]}, on_fault: {values: ["ERROR", "REPLACE"]}}, return: "binary"}
  - name: decode
    description: "The string that `text` spells in a character set, by default UTF-8."
    impls:
      - {args: [{name: text, value: "binary"}], options: {charset: {values: ["US_ASCII", "ISO_8859_1", "UTF_8", "UTF_16", "UTF_16BE", "UTF_16LE"]}, on_fault: {values: ["ERROR", "REPLACE"]}}, return: "binary"}
  - name: is_valid_utf8
    description: "Whether `text` is UTF-8."
    impls:
      - {args: [{name: text, value: "binary"}], return: "boolean"}
  - name: make_valid_utf8
    description: "`text` with U+FFFD for all that is not UTF-8."
    impls:
      - {args: [{name: text, value: "binary"}], return: "binary"}
  - name: validate_utf8
    description: "`text`, if it is UTF-8."
    impls:
      - {args: [{name: text, value: "binary"}], options: {mode: {values: ["ANSI", "LEGACY", "TRY"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: get_json_object
    description: "What `path` leads to. Here and below, the host's `expression` of `json` decides the rows that turn on Jackson's limits or on its recovery from a fault."
    impls:
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: path, value: "binary", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: path, value: "binary", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: json_tuple
    description: "A struct of an object's fields that have these `names`, as strings."
    impls:
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: names, value: "list<any3>", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any1"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: names, value: "list<any3>", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any1"}
  - name: json_array_length
    description: "The number of an array's items."
    impls:
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "i32?"}
  - name: json_object_keys
    description: "The names of an object's fields."
    impls:
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "list?<any1>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "list?<any1>"}
  - name: from_json
    description: "The document in the type of `like`, whose structs' fields have these `names`, depth first. A null format is the default one."
    impls:
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "list<any3>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list?<any3>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "map<any3,any8>"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "map?<any3,any8>"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
      - {args: [{name: json, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: like, value: "any3"}, {name: names, value: "list<any4>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {host_raises: {values: ["FALSE", "TRUE"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "any3?"}
  - name: to_json
    description: "The value as JSON, without the fields that are null. Bytes count as strings."
    impls:
      - {args: [{name: x, value: "any1"}, {name: names, value: "list<any2>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i32", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, return: "binary"}
      - {args: [{name: x, value: "any1"}, {name: names, value: "list<any2>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i8", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, return: "binary"}
      - {args: [{name: x, value: "any1"}, {name: names, value: "list<any2>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i16", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, return: "binary"}
      - {args: [{name: x, value: "any1"}, {name: names, value: "list<any2>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "i64", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, return: "binary"}
      - {args: [{name: x, value: "any1"}, {name: names, value: "list<any2>", constant: true}, {name: timestamp_format, value: "binary", constant: true}, {name: zone, value: "binary", constant: true}], options: {digits: {values: ["JAVA_17", "SHORTEST"]}}, return: "binary"}
  - name: hash
    description: "Murmur3 of the values in turn, from the seed 42. A null leaves the hash as it is."
    impls:
      - {args: [{name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i32"}
  - name: xxhash64
    description: "The same by XXH64."
    impls:
      - {args: [{name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i64"}
  - name: seeded_hash
    description: "`hash` from another seed."
    impls:
      - {args: [{name: seed, value: "i32", constant: true}, {name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i32"}
      - {args: [{name: seed, value: "i64", constant: true}, {name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i32"}
  - name: seeded_xxhash64
    description: "`xxhash64` from another seed."
    impls:
      - {args: [{name: seed, value: "i32", constant: true}, {name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i64"}
      - {args: [{name: seed, value: "i64", constant: true}, {name: x, value: "any"}], variadic: {min: 1, parameterConsistency: INCONSISTENT}, nullability: DECLARED_OUTPUT, return: "i64"}
  - name: might_contain
    description: "False if `x` is surely not in `filter`, which is a Bloom filter in either of Spark's formats."
    impls:
      - {args: [{name: filter, value: "binary", constant: true}, {name: x, value: "i32"}], return: "boolean"}
      - {args: [{name: filter, value: "binary", constant: true}, {name: x, value: "i64"}], return: "boolean"}
  - name: percentiles
    description: "From the result of `count_values`, the value at a fraction of the way through the sorted rows, or a list of those, in the call's output type."
    impls:
      - {args: [{name: counts, value: "list<any1>"}, {name: fractions, value: "fp64", constant: true}], options: {interpolation: {values: ["LINEAR", "LINEAR_FROM_LOWER", "CUMULATIVE", "EARLIER"]}, direction: {values: ["ASCENDING", "DESCENDING"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: counts, value: "list<any1>"}, {name: fractions, value: "fp32", constant: true}], options: {interpolation: {values: ["LINEAR", "LINEAR_FROM_LOWER", "CUMULATIVE", "EARLIER"]}, direction: {values: ["ASCENDING", "DESCENDING"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: counts, value: "list<any1>"}, {name: fractions, value: "list<any2>", constant: true}], options: {interpolation: {values: ["LINEAR", "LINEAR_FROM_LOWER", "CUMULATIVE", "EARLIER"]}, direction: {values: ["ASCENDING", "DESCENDING"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: digest_percentiles
    description: "The same from the result of `digest`."
    impls:
      - {args: [{name: digest, value: "binary"}, {name: fractions, value: "fp64", constant: true}], nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: digest, value: "binary"}, {name: fractions, value: "fp32", constant: true}], nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: digest, value: "binary"}, {name: fractions, value: "list<any2>", constant: true}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: most_frequent
    description: "The most frequent value in the result of `count_values`."
    impls:
      - {args: [{name: counts, value: "list<any1>"}], options: {ties: {values: ["FIRST", "LEAST", "GREATEST"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: in_hash_map_order
    description: "The result of `count_values` in the order in which Spark's hash map would give it."
    impls:
      - {args: [{name: counts, value: "list<any1>"}], nullability: DECLARED_OUTPUT, return: "list?<any1>"}
  - name: estimate_distinct
    description: "The number of distinct values that the result of `hyperloglog` stands for, by the tables of its precision."
    impls:
      - {args: [{name: words, value: "any1"}, {name: precision, value: "i32", constant: true}, {name: threshold, value: "fp64", constant: true}, {name: estimates, value: "list<any4>", constant: true}, {name: biases, value: "list<any5>", constant: true}], nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: listagg
    description: "The strings, sorted and joined, or null if there are none. In a list of structs, each string has its keys after it. An `order` is 0, plus 1 if descending, plus 2 if nulls come first."
    impls:
      - {args: [{name: list, value: "list<any1>"}, {name: delimiter, value: "binary", constant: true}, {name: order, value: "i32", constant: true}], variadic: {min: 0}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: fail
    description: "Raises an error on any row that reaches it. `like` only gives the call a type."
    impls:
      - {args: [{name: message, value: "string"}, {name: like, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any2?"}
  - name: fails
    description: "Whether evaluating `x` raises an error on this row. It raises none itself."
    impls:
      - {args: [{name: x, value: "any1"}], nullability: DECLARED_OUTPUT, return: "boolean"}
  - name: rand
    description: "The next number from 0 up to 1, from a generator that starts at `seed + partition`."
    impls:
      - {args: [{name: partition, value: "i32", constant: true}, {name: seed, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "fp64"}
      - {args: [{name: partition, value: "i64", constant: true}, {name: seed, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "fp64"}
  - name: sample
    description: "Whether that number is from `lower` up to `upper`."
    impls:
      - {args: [{name: partition, value: "i32", constant: true}, {name: seed, value: "i32", constant: true}, {name: lower, value: "fp64", constant: true}, {name: upper, value: "fp64", constant: true}], nullability: DECLARED_OUTPUT, return: "boolean"}
      - {args: [{name: partition, value: "i64", constant: true}, {name: seed, value: "i64", constant: true}, {name: lower, value: "fp64", constant: true}, {name: upper, value: "fp64", constant: true}], nullability: DECLARED_OUTPUT, return: "boolean"}
  - name: poisson
    description: "How often a sample with replacement takes the row, for a `mean` below 40 and its `exp(-mean)`."
    impls:
      - {args: [{name: partition, value: "i32", constant: true}, {name: seed, value: "i32", constant: true}, {name: mean, value: "fp64", constant: true}, {name: chance_of_none, value: "fp64", constant: true}], nullability: DECLARED_OUTPUT, return: "i64"}
      - {args: [{name: partition, value: "i64", constant: true}, {name: seed, value: "i64", constant: true}, {name: mean, value: "fp64", constant: true}, {name: chance_of_none, value: "fp64", constant: true}], nullability: DECLARED_OUTPUT, return: "i64"}
  - name: randstr
    description: "The next `length` digits and letters from such a generator."
    impls:
      - {args: [{name: partition, value: "i32", constant: true}, {name: seed, value: "i32", constant: true}, {name: length, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: partition, value: "i64", constant: true}, {name: seed, value: "i64", constant: true}, {name: length, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
  - name: uuid
    description: "The next UUID, likewise."
    impls:
      - {args: [{name: partition, value: "i32", constant: true}, {name: seed, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: partition, value: "i64", constant: true}, {name: seed, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
  - name: monotonically_increasing_id
    description: "The number of rows before this one, plus `partition` times 2 to the 33."
    impls:
      - {args: [{name: partition, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "i64"}
      - {args: [{name: partition, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "i64"}
  - name: jvm
    description: "What the host computes from the operands for the expression with this number. It has the type of `like`."
    impls:
      - {args: [{name: expression, value: "i32", constant: true}, {name: like, value: "any"}, {name: operand, value: "any"}], variadic: {min: 0, parameterConsistency: INCONSISTENT}, options: {deterministic: {values: ["TRUE", "FALSE"]}}, nullability: DECLARED_OUTPUT, return: "any2?"}
      - {args: [{name: expression, value: "i64", constant: true}, {name: like, value: "any"}, {name: operand, value: "any"}], variadic: {min: 0, parameterConsistency: INCONSISTENT}, options: {deterministic: {values: ["TRUE", "FALSE"]}}, nullability: DECLARED_OUTPUT, return: "any2?"}
  - name: decide
    description: "`function` of `text`, but the host's `expression` of it on the undecided rows: by default those where that is null, or else those whose case Java may change otherwise than ICU."
    impls:
      - {args: [{name: text, value: "binary"}, {name: expression, value: "i32", constant: true}, {name: function, value: "func<any1 -> any3>"}], options: {undecided: {values: ["NULL", "UPPER", "LOWER", "TITLE"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
      - {args: [{name: text, value: "binary"}, {name: expression, value: "i64", constant: true}, {name: function, value: "func<any1 -> any3>"}], options: {undecided: {values: ["NULL", "UPPER", "LOWER", "TITLE"]}}, nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: to_unsafe_row
    description: "The bytes of an UnsafeRow whose one field is `x`."
    impls:
      - {args: [{name: x, value: "any1"}], return: "binary"}
  - name: from_unsafe_row
    description: "The one field of an UnsafeRow, in the call's output type."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "any1"}
  - name: to_unsafe_items
    description: "Each struct, list or map in its unsafe form, as it lies inside an UnsafeRow."
    impls:
      - {args: [{name: items, value: "list<any1>"}], return: "list<binary>"}
  - name: from_unsafe_items
    description: "The items that have these unsafe forms, in the call's output type."
    impls:
      - {args: [{name: bytes, value: "list<binary>"}], return: "list<any1>"}
  - name: to_unsafe_rows
    description: "Each struct as an UnsafeRow after its size in 4 big-endian bytes, and then the size -1."
    impls:
      - {args: [{name: structs, value: "list<any1>"}], return: "binary"}
  - name: from_unsafe_rows
    description: "The list of structs in such bytes, in the call's output type."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "list<any1>"}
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
  - name: higher_moments
    description: "`moments`, and the sums of the deviations' third and fourth powers."
    impls:
      - {args: [{name: x, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "struct<fp64,fp64,fp64,fp64,fp64>"}
  - name: merge_higher_moments
    description: "The same of all the values that these are of."
    impls:
      - {args: [{name: count, value: "fp64"}, {name: mean, value: "fp64"}, {name: squares, value: "fp64"}, {name: cubes, value: "fp64"}, {name: fourths, value: "fp64"}], options: {empty_state: {values: ["MERGED", "SKIPPED"]}}, nullability: DECLARED_OUTPUT, return: "struct<fp64,fp64,fp64,fp64,fp64>"}
  - name: comoments
    description: "The count, the two means, the sum of the deviations' products, and the two sums of their squares."
    impls:
      - {args: [{name: x, value: "fp64"}, {name: y, value: "fp64"}], nullability: DECLARED_OUTPUT, return: "struct<fp64,fp64,fp64,fp64,fp64,fp64>"}
  - name: merge_comoments
    description: "The same of all the values that these are of."
    impls:
      - {args: [{name: count, value: "fp64"}, {name: x, value: "fp64"}, {name: y, value: "fp64"}, {name: products, value: "fp64"}, {name: x_squares, value: "fp64"}, {name: y_squares, value: "fp64"}], options: {empty_state: {values: ["MERGED", "SKIPPED"]}}, nullability: DECLARED_OUTPUT, return: "struct<fp64,fp64,fp64,fp64,fp64,fp64>"}
  - name: bit_and
    description: "The bits that every value has."
    impls:
      - {args: [{name: x, value: "i32"}], nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}], nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}], nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}], nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: bit_or
    description: "The bits that any value has."
    impls:
      - {args: [{name: x, value: "i32"}], nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}], nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}], nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}], nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: bit_xor
    description: "The bits that an odd number of the values have."
    impls:
      - {args: [{name: x, value: "i32"}], nullability: DECLARED_OUTPUT, return: "i32?"}
      - {args: [{name: x, value: "i8"}], nullability: DECLARED_OUTPUT, return: "i8?"}
      - {args: [{name: x, value: "i16"}], nullability: DECLARED_OUTPUT, return: "i16?"}
      - {args: [{name: x, value: "i64"}], nullability: DECLARED_OUTPUT, return: "i64?"}
  - name: value_at_max
    description: "`x` of the last row with the greatest `key`, even if it is null."
    impls:
      - {args: [{name: x, value: "any1"}, {name: key, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: value_at_min
    description: "The same with the least `key`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: key, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: max_by
    description: "`value_at_max`, and that `key`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: key, value: "any2"}], nullability: DECLARED_OUTPUT, return: "struct<any1?,any2?>"}
  - name: min_by
    description: "`value_at_min`, and that `key`."
    impls:
      - {args: [{name: x, value: "any1"}, {name: key, value: "any2"}], nullability: DECLARED_OUTPUT, return: "struct<any1?,any2?>"}
  - name: pivot
    description: "A struct with a field for each of the distinct `labels`: the last `x` that is not null among the rows with that `label`, which may be null."
    impls:
      - {args: [{name: label, value: "any1"}, {name: x, value: "any2"}, {name: labels, value: "list<any3>", constant: true}], nullability: DECLARED_OUTPUT, return: "any1?"}
  - name: collect_list
    description: "The values, in the order of their rows."
    impls:
      - {args: [{name: x, value: "any1"}], nullability: DECLARED_OUTPUT, return: "list<any1>"}
  - name: merge_lists
    description: "The items of all the lists, in the order of their rows."
    impls:
      - {args: [{name: list, value: "list<any1>"}], nullability: DECLARED_OUTPUT, return: "list<any1>"}
  - name: collect_set
    description: "The distinct values, by default in the order of Scala 2.13's hash set. That of 2.12 is flat."
    impls:
      - {args: [{name: x, value: "any1"}], options: {order: {values: ["HASH_SET", "FLAT_HASH_SET", "FIRST_SEEN"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list<any1>"}
  - name: merge_sets
    description: "The same of the items of all the lists."
    impls:
      - {args: [{name: list, value: "list<any1>"}], options: {order: {values: ["HASH_SET", "FLAT_HASH_SET", "FIRST_SEEN"]}, digits: {values: ["JAVA_17", "SHORTEST"]}}, nullability: DECLARED_OUTPUT, return: "list<any1>"}
  - name: count_values
    description: "Each distinct value with the number of its rows, or with the sum of their `frequency`, which must not be negative. They are in the order of their first rows."
    impls:
      - {args: [{name: x, value: "any1"}], nullability: DECLARED_OUTPUT, return: "list<struct<any1,i64>>"}
      - {args: [{name: x, value: "any1"}, {name: frequency, value: "i32"}], nullability: DECLARED_OUTPUT, return: "list<struct<any1,i64>>"}
      - {args: [{name: x, value: "any1"}, {name: frequency, value: "i64"}], nullability: DECLARED_OUTPUT, return: "list<struct<any1,i64>>"}
  - name: merge_value_counts
    description: "The same of all the values that these are of."
    impls:
      - {args: [{name: counts, value: "list<any1>"}], nullability: DECLARED_OUTPUT, return: "list<any1>"}
  - name: digest
    description: "Spark's serialized summary of the values, whose ranks are off by at most their number over `accuracy`."
    impls:
      - {args: [{name: x, value: "i32"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i32"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i8"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i16"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "i64"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "fp64"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "fp64"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "fp32"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "fp32"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "decimal<P1,S1>"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "date"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "date"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "precision_timestamp_tz<6>"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: x, value: "precision_timestamp<6>"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
  - name: merge_digests
    description: "The same of all the values that these are of."
    impls:
      - {args: [{name: digest, value: "binary"}, {name: accuracy, value: "i32", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
      - {args: [{name: digest, value: "binary"}, {name: accuracy, value: "i64", constant: true}], nullability: DECLARED_OUTPUT, return: "binary"}
  - name: hyperloglog
    description: "A struct of the 64-bit words of Spark's HyperLogLog++ sketch, which has 2^`precision` registers."
    impls:
      - {args: [{name: precision, value: "i32", constant: true}, {name: x, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any1"}
      - {args: [{name: precision, value: "i64", constant: true}, {name: x, value: "any2"}], nullability: DECLARED_OUTPUT, return: "any1"}
  - name: merge_hyperloglogs
    description: "The same of all the values that these words are of."
    impls:
      - {args: [{name: precision, value: "i32", constant: true}, {name: word, value: "i32"}], variadic: {min: 1}, nullability: DECLARED_OUTPUT, return: "any1"}
      - {args: [{name: precision, value: "i32", constant: true}, {name: word, value: "i64"}], variadic: {min: 1}, nullability: DECLARED_OUTPUT, return: "any1"}
      - {args: [{name: precision, value: "i64", constant: true}, {name: word, value: "i32"}], variadic: {min: 1}, nullability: DECLARED_OUTPUT, return: "any1"}
      - {args: [{name: precision, value: "i64", constant: true}, {name: word, value: "i64"}], variadic: {min: 1}, nullability: DECLARED_OUTPUT, return: "any1"}
  - name: bloom_filter
    description: "Spark's serialized Bloom filter of the values, with so many hash functions and bits, by default in version 2."
    impls:
      - {args: [{name: x, value: "i32"}, {name: hashes, value: "i32", constant: true}, {name: bits, value: "i32", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i32"}, {name: hashes, value: "i64", constant: true}, {name: bits, value: "i64", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i8"}, {name: hashes, value: "i32", constant: true}, {name: bits, value: "i32", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i8"}, {name: hashes, value: "i64", constant: true}, {name: bits, value: "i64", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i16"}, {name: hashes, value: "i32", constant: true}, {name: bits, value: "i32", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i16"}, {name: hashes, value: "i64", constant: true}, {name: bits, value: "i64", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i64"}, {name: hashes, value: "i32", constant: true}, {name: bits, value: "i32", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "i64"}, {name: hashes, value: "i64", constant: true}, {name: bits, value: "i64", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "binary"}, {name: hashes, value: "i32", constant: true}, {name: bits, value: "i32", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: x, value: "binary"}, {name: hashes, value: "i64", constant: true}, {name: bits, value: "i64", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: merge_bloom_filters
    description: "The union of such filters."
    impls:
      - {args: [{name: filter, value: "binary"}, {name: hashes, value: "i32", constant: true}, {name: bits, value: "i32", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
      - {args: [{name: filter, value: "binary"}, {name: hashes, value: "i64", constant: true}, {name: bits, value: "i64", constant: true}], options: {version: {values: ["V1", "V2"]}, if_empty: {values: ["FILTER", "NULL"]}}, nullability: DECLARED_OUTPUT, return: "binary?"}
  - name: jvm_aggregate
    description: "What the host's aggregate with this number makes of the fields of `operands`. It has the type of `like`, and a state has that of `buffer`."
    impls:
      - {args: [{name: operands, value: "any1"}, {name: aggregate, value: "i32", constant: true}, {name: buffer, value: "any3", constant: true}, {name: like, value: "any4", constant: true}], nullability: DECLARED_OUTPUT, return: "any4?"}
      - {args: [{name: operands, value: "any1"}, {name: aggregate, value: "i64", constant: true}, {name: buffer, value: "any3", constant: true}, {name: like, value: "any4", constant: true}], nullability: DECLARED_OUTPUT, return: "any4?"}
# Any call in a window relation may have the option `bound_overflow` with the value WRAP. A range's offsets are then added
# to the order's key in its own type, and each end of the frame only moves on from where it was for the row before.
# With the option `bounds` at SORT_KEYS, a range's offset is instead the position, from 0, of the sort key that holds the
# bound for each row. The first key may then be any number, date or timestamp.
window_functions:
  - name: nth_valid
    description: >-
      The frame's value at `position`, from 1, among those that are not null. In a frame of rows, a negative position
      counts back from its end.
    impls:
      - {args: [{name: x, value: "any1"}, {name: position, value: "i32", constant: true}], nullability: DECLARED_OUTPUT,
         return: "any1?", window_type: PARTITION}
  - name: overflowing_offset
    description: >-
      An offset of the call's range that wrapped around for this row, or null. A preceding one is negative. An end that
      has no row left to pass computes no bound.
    impls:
      - {args: [], options: {bound_overflow: {values: [WRAP]}}, nullability: DECLARED_OUTPUT, return: "i64?",
         window_type: PARTITION}
