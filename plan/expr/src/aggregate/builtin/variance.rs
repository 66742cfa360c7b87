//! Variances and standard deviations, and the moments from which Spark makes its own.

use std::ops::Range;

use farro_kernels::arrow::array::{ArrayRef, Float64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::moments;
use farro_kernels::slice::window::fold_in_order;

use super::moments::columns;
use super::sum::{floats, strict_cast, sum_type};
use crate::aggregate::accumulator::{as_struct, native};
use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding};
use crate::signature::{Choice, Declaration, Returns, Type};
use crate::types::struct_fields;
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    use Distribution::{Population, Sample};
    let standard = |names, description| {
        Declaration::standard(names, description)
            .takes([("x", Type::Number)], Type::Float)
            .option::<Distribution>()
            .option::<Rounding>()
            .nulls(Nulls::Handled)
    };
    let spark = |name, description, parameters: &[&'static str]| {
        let moments = Returns::Derived(Type::Struct, "struct<fp64,fp64,fp64>".into());
        let parameters = parameters.iter().map(|&name| (name, Type::Float64));
        Declaration::spark(name, description).takes(parameters, moments).nulls(Nulls::Handled)
    };
    vec![
        Definition {
            declaration: standard(&["variance", "var", "var_samp"], "The variance, by default of a sample."),
            bind: |call| spread(call, Sample, |variance| variance),
        },
        Definition {
            declaration: standard(&["var_pop"], "The variance, by default of a population."),
            bind: |call| spread(call, Population, |variance| variance),
        },
        Definition {
            declaration: standard(
                &["std_dev", "stddev", "stddev_samp"],
                "The standard deviation, by default of a sample.",
            ),
            bind: |call| spread(call, Sample, f64::sqrt),
        },
        Definition {
            declaration: standard(&["stddev_pop"], "The standard deviation, by default of a population."),
            bind: |call| spread(call, Population, f64::sqrt),
        },
        Definition {
            declaration: spark("moments", "The count, the mean and the sum of squared deviations from it.", &["x"]),
            bind: |_| Some(spark_moments()),
        },
        Definition {
            declaration: spark(
                "merge_moments",
                "The moments of all the values that these moments are of.",
                &["count", "mean", "squares"],
            ),
            bind: |_| Some(spark_moments().takes_states()),
        },
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum Distribution {
    Sample,
    Population,
}

impl Choice for Distribution {
    const NAME: &str = "distribution";
    const VALUES: &[(&str, Self)] = &[("SAMPLE", Self::Sample), ("POPULATION", Self::Population)];
}

/// The one way in which floats are rounded here.
#[derive(Clone, Copy, PartialEq)]
struct Rounding;

impl Choice for Rounding {
    const NAME: &str = "rounding";
    const VALUES: &[(&str, Self)] = &[("TIE_TO_EVEN", Self)];
}

/// What `of_variance` makes of the variance.
fn spread(call: &BindContext, default: Distribution, of_variance: fn(f64) -> f64) -> Option<Implementation> {
    let result = if call.args[0] == DataType::Float32 { DataType::Float32 } else { DataType::Float64 };
    let constraints = f64::from(u8::from(call.options.get().unwrap_or(default) == Distribution::Sample));
    let implementation = Implementation::new(Moments { states: Vec::new(), as_spark: false }, result.clone());
    let finish = move |state: &[ArrayRef]| {
        let [counts, squares] = [0, 2].map(|column| native::<f64>(&state[column]));
        let freedoms = counts.iter().map(|count| count - constraints);
        let values =
            freedoms.zip(&squares).map(|(freedom, squares)| (freedom > 0.0).then(|| of_variance(squares / freedom)));
        strict_cast(&values.collect::<Float64Array>(), &result)
    };
    sum_type(&call.args[0]).map(|_| implementation.finish(finish).single_phase())
}

fn spark_moments() -> Implementation {
    let moments = Moments { states: Vec::new(), as_spark: true };
    let result = DataType::Struct(struct_fields(moments.state_types()));
    Implementation::new(moments, result).single_phase()
}

#[derive(Clone, Debug, PartialEq)]
struct Moments {
    states: Vec<moments::Moments>,
    /// Whether to merge into an empty state by the general formula, as Spark does.
    as_spark: bool,
}

impl Accumulator for Moments {
    fn name(&self) -> &'static str {
        "moments"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Float64; 3]
    }

    fn resize(&mut self, groups: usize) {
        self.states.resize(groups, [0.0; 3]);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        Ok(moments::update(&rows.floats(0)?, rows.groups(), &mut self.states)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        let (counts, means, squares) = (rows.floats(0)?, rows.floats(1)?, rows.floats(2)?);
        Ok(moments::merge([&counts, &means, &squares], rows.groups(), self.as_spark, &mut self.states)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(columns(&self.states[groups]))
    }

    fn finish(&self, state: &[ArrayRef]) -> Result<ArrayRef> {
        as_struct(state)
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<moments::Moments>()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let mut slide = fold_in_order([0.0; 3], floats(&arguments[0]), moments::add);
        Ok(Some(Sliding::Values(Box::new(move |frames| {
            let mut states = vec![[0.0; 3]; frames.len()];
            slide(frames, &mut states).map(|()| columns(&states))
        }))))
    }
}
