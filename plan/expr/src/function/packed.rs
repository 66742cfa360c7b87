//! A whole row as bytes that order as a sort would, so that an aggregate's `min` picks the sort's first row.

use std::sync::Arc;

use arrow_row::{RowConverter, SortField};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{BinaryViewArray, new_null_array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::order::normalize;

use crate::expr::SortKey;
use crate::expr::{Call, Expr, Nulls};

/// The encoding of some sort keys and the columns that go with them.
pub struct Packing {
    converter: Arc<RowConverter>,
    /// The keys, and then the columns.
    parts: Vec<Expr>,
    keys: usize,
    /// Tells this encoding from another.
    label: String,
}

impl Packing {
    /// Fails on a type that has no order.
    pub fn new(keys: &[SortKey], columns: Vec<Expr>) -> Result<Self, String> {
        let parts: Vec<_> = keys.iter().map(|key| key.expr.clone()).chain(columns).collect();
        let options = keys.iter().map(|key| key.options).chain(std::iter::repeat(Default::default()));
        let fields: Vec<_> = parts.iter().map(|part| part.data_type().clone()).zip(options).collect();
        let label = fields.iter().map(|(of, options)| format!("{of} {options}")).collect::<Vec<_>>().join(", ");
        let fields = fields.into_iter().map(|(of, options)| SortField::new_with_options(of, options));
        let converter = RowConverter::new(fields.collect()).or(Err("a map under a fetch in a correlated subquery"))?;
        Ok(Self { converter: Arc::new(converter), parts, keys: keys.len(), label })
    }

    /// Each row's bytes.
    pub fn packed(&self) -> Expr {
        let (converter, keys) = (self.converter.clone(), self.keys);
        let call = Call::new("pack", move |args, rows| {
            let mut parts = args.iter().map(|arg| arg.to_array(rows)).collect::<Result<Vec<_>, _>>()?;
            for key in &mut parts[..keys] {
                *key = normalize(key)?;
            }
            let packed = converter.convert_columns(&parts)?;
            Ok(Arc::new(BinaryViewArray::from_iter_values(packed.iter().map(|row| row.data()))))
        });
        call.with(self.label.clone()).nulls(Nulls::Never).apply(self.parts.clone(), DataType::BinaryView)
    }

    /// The columns that a value of [`Self::packed`] holds.
    pub fn columns(&self, packed: &Expr) -> Vec<Expr> {
        let nulls: Arc<[_]> = self.parts.iter().map(|part| new_null_array(part.data_type(), 1)).collect();
        let column = |index: usize| {
            let (converter, nulls) = (self.converter.clone(), nulls.clone());
            let call = Call::new("unpack", move |args, _| {
                let (parser, nulls) = (converter.parser(), converter.convert_columns(&nulls)?);
                let rows = args[0].array().as_binary_view().iter();
                let rows = rows.map(|row| row.map_or(nulls.row(0), |bytes| parser.parse(bytes)));
                Ok(converter.convert_rows(rows)?.swap_remove(index))
            });
            let result = self.parts[index].data_type().clone();
            call.with(format!("{index} of {}", self.label)).adds_nulls(true).apply([packed.clone()], result)
        };
        (self.keys..self.parts.len()).map(column).collect()
    }
}
