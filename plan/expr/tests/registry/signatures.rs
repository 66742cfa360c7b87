//! Every function on every mix of types that it declares: what it yields is what its declaration says.

use std::sync::Arc;

use farro_expr::arrow::array::*;
use farro_expr::arrow::buffer::OffsetBuffer;
use farro_expr::arrow::cast::cast;
use farro_expr::arrow::schema::{DataType, Field, IntervalUnit, TimeUnit};
use farro_expr::function::{Functions, Invocation, declarations};
use farro_expr::signature::{Declaration, Dialect, Returns, Signature, Type};
use farro_expr::types::{map_entries, struct_fields};
use farro_expr::{Error, Expr, Nulls, Program, array};

/// Columns of many types, each with two values and a null between them.
fn columns() -> Vec<ArrayRef> {
    use DataType::*;
    let numbers = Int32Array::from(vec![Some(2), None, Some(1)]);
    let micros = TimeUnit::Microsecond;
    let numeric =
        [Int8, Int32, Int64, Float32, Float64, Decimal128(9, 0), Decimal128(9, 2), Decimal128(9, 6), Boolean, Date32];
    let temporal = [Timestamp(micros, None), Time64(micros), Duration(micros)];
    let mut columns: Vec<_> = numeric.iter().map(|to| cast(&numbers, to).unwrap()).collect();
    columns.extend(temporal.iter().map(|to| cast(&cast(&numbers, &Int64).unwrap(), to).unwrap()));
    columns.push(cast(&numbers, &Interval(IntervalUnit::YearMonth)).unwrap());
    for text in ["year", "i", "99", "HH", "UTC"] {
        columns.push(Arc::new(StringViewArray::from(vec![Some(text), None, Some("a string that is not inline")])));
    }
    columns.push(cast(&columns[columns.len() - 1], &BinaryView).unwrap());
    columns.push(Arc::new(BinaryViewArray::from(vec![Some(&b"$.a"[..]), None, Some(br#"{"a": 1}"#)])));
    let lists = [Some(vec![Some(1)]), None, Some(vec![])];
    columns.push(Arc::new(ListArray::from_iter_primitive::<types::Int32Type, _, _>(lists)));
    let fields = vec![Field::new("year", Int32, true)].into();
    columns.push(Arc::new(StructArray::new(fields, vec![Arc::new(numbers.clone())], numbers.nulls().cloned())));
    let list_of = |items: ArrayRef| -> ArrayRef {
        let (item, offsets) =
            (Field::new_list_field(items.data_type().clone(), true), OffsetBuffer::from_lengths([1, 1, 1]));
        Arc::new(ListArray::new(item.into(), offsets, items, numbers.nulls().cloned()))
    };
    let (entries, keys) = (map_entries(Int32, Int32), Arc::new(Int32Array::from(vec![2, 0, 1])) as ArrayRef);
    let Struct(pair) = entries.data_type() else { unreachable!() };
    let pairs = StructArray::new(pair.clone(), vec![keys.clone(); 2], None);
    let maps =
        MapArray::new(entries.clone(), OffsetBuffer::from_lengths([1, 1, 1]), pairs, numbers.nulls().cloned(), false);
    let structs = StructArray::new(struct_fields([Int32, Int32]), vec![keys.clone(); 2], None);
    let wide = StructArray::new(struct_fields(vec![Int32; 3]), vec![keys; 3], None);
    let bytes = Arc::new(BinaryViewArray::from_iter_values(["a", "b", "c"]));
    columns.extend([list_of(list_of(bytes.clone())), list_of(bytes), Arc::new(maps)]);
    columns.extend([structs, wide].map(|items| list_of(Arc::new(items))));
    columns
}

/// Every choice of columns that the parameters accept, with constants where they are asked for.
fn calls(signature: &Signature, dialect: Dialect, columns: &[ArrayRef]) -> Vec<Vec<Expr>> {
    signature.parameters.iter().fold(vec![Vec::new()], |calls, &(name, set)| {
        let accepted = columns.iter().enumerate().filter(|(_, column)| set.accepts(column.data_type(), dialect));
        let args = accepted.map(|(at, column)| match set {
            Type::Constant(_) => Expr::literal(column.slice(0, 1)),
            Type::Lambda => Expr::lambda(0, Expr::literal(column.slice(0, 1))),
            _ => Expr::column(at, &Field::new("", column.data_type().clone(), true)),
        });
        let words = [("order", "DESC"), ("nulls", "NULLS LAST"), ("algorithm", "md5"), ("format", "hex")];
        let words = words.into_iter().filter(|&(of, _)| of == name && set == Type::Constant(&Type::String));
        let args = args.chain(words.map(|(_, word)| Expr::string(word)));
        args.flat_map(|arg| calls.iter().map(move |call| [call.clone(), vec![arg.clone()]].concat())).collect()
    })
}

/// Checks one call, and says whether it was taken.
fn check(declaration: &Declaration, dialect: Dialect, args: &[Expr], batch: &RecordBatch) -> bool {
    let name = declaration.names(dialect)[0];
    let enums = Vec::from_iter((name == "extract").then(|| "HOUR".to_owned()));
    let call = Invocation { id: Some(7), name, dialect, args, enums: &enums, options: &[], declared: None };
    let Ok(bound) = Functions::default().bind(&call) else { return false };
    let given = || args.iter().map(Expr::data_type);
    let signature = declaration.signatures.iter().find(|signature| signature.accepts(given(), dialect)).unwrap();
    let is_declared = match &signature.returns {
        Returns::Type(set) | Returns::Derived(set, _) => {
            set.data_type(dialect).map_or(set.accepts(bound.data_type(), dialect), |only| only == *bound.data_type())
        }
        Returns::Argument(at) => {
            given().any(|of| of != args[*at].data_type()) || bound.data_type() == args[*at].data_type()
        }
    };
    let is_mixed = given().filter(|of| of.is_numeric()).any(|of| of.is_decimal() != args[0].data_type().is_decimal());
    assert!(is_declared || is_mixed, "{name}{args:?} is {}", bound.data_type());
    let values = match Program::new(std::slice::from_ref(&bound)).evaluate(batch) {
        Ok(mut values) => values.remove(0),
        Err(error) => {
            assert!(bound.can_fail() && matches!(error, Error::Evaluation { .. }), "{bound}: {error}");
            return true;
        }
    };
    values.to_data().validate_full().unwrap();
    assert_eq!((values.data_type(), values.len()), (bound.data_type(), 3), "{bound}");
    let has_null_argument = args.iter().any(Expr::nullable);
    let nulls = [0, 1, 2].map(|row| values.is_null(row));
    match declaration.nulls {
        Nulls::Passed => assert_eq!(nulls, [false, has_null_argument, false], "{bound}"),
        Nulls::Added => assert!(nulls[1] || !has_null_argument, "{bound}"),
        Nulls::Never => assert_eq!(values.null_count(), 0, "{bound}"),
        Nulls::Handled => {}
    }
    assert!(bound.nullable() || values.null_count() == 0, "{bound}");
    true
}

#[test]
fn every_signature_binds_and_yields_the_type_and_the_nulls_that_it_declares() {
    let batch = array::batch(columns(), 3);
    for (_, declaration) in declarations() {
        for dialect in
            [Dialect::Standard, Dialect::Spark].into_iter().filter(|&each| !declaration.names(each).is_empty())
        {
            for signature in &declaration.signatures {
                let mut calls = calls(signature, dialect, batch.columns());
                // Some take no fewer arguments than none, or take a form of their own only without an extension.
                calls.extend((signature.required == 0).then(Vec::new));
                let is_taken = |args: &&Vec<Expr>| {
                    let bare = dialect == Dialect::Standard && check(declaration, Dialect::Bare, args, &batch);
                    check(declaration, dialect, args, &batch) || bare
                };
                let names = declaration.names(dialect);
                assert!(calls.iter().filter(is_taken).count() > 0, "{names:?} takes no {}", signature.display(dialect));
            }
        }
    }
}

#[test]
fn calls_are_equal_only_if_their_options_dialects_and_constants_are() {
    let column = |data_type| Expr::column(0, &Field::new("", data_type, true));
    let bind = |name, dialect, args: &[Expr], id, options: &[(&str, &str)]| {
        let options: Vec<_> = options.iter().map(|&(name, value)| (name.to_owned(), vec![value.to_owned()])).collect();
        Functions::default()
            .bind(&Invocation { id, name, dialect, args, enums: &[], options: &options, declared: None })
            .unwrap()
    };
    let (numbers, text) = ([column(DataType::Int32), Expr::int32(1)], [column(DataType::Utf8View), Expr::int64(-2)]);
    let hour = |offset| {
        let time = column(DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into())));
        bind("hour", Dialect::Spark, &[time, Expr::int32(offset)], None, &[])
    };
    let distinct = [
        bind("add", Dialect::Standard, &numbers, None, &[]),
        bind("add", Dialect::Standard, &numbers, None, &[("overflow", "SILENT")]),
        bind("add", Dialect::Spark, &numbers, None, &[("mode", "TRY")]),
        bind("substring", Dialect::Standard, &text, None, &[]),
        bind("substring", Dialect::Bare, &text, None, &[]),
        hour(0),
        hour(3600),
    ];
    for (at, call) in distinct.iter().enumerate() {
        assert_eq!(distinct.iter().position(|other| other == call), Some(at), "{call}");
    }
    assert_eq!(bind("add", Dialect::Standard, &numbers, Some(3), &[("OVERFLOW", "silent")]), distinct[1]);
}
