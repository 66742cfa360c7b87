//! DataFusion with its repartitions run through `farro-shuffle`, and its filters through `farro_kernels::compat`.
//!
//! ```
//! use std::sync::Arc;
//!
//! use datafusion::execution::SessionStateBuilder;
//! use datafusion::prelude::SessionContext;
//!
//! let state = SessionStateBuilder::new().with_default_features();
//! let context = SessionContext::from(state.with_physical_optimizer_rule(Arc::new(farro_datafusion::UseFarro)).build());
//! ```

mod filter;
mod shuffle;

use std::fmt;
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{
    ChildrenPropertiesMode, DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PhysicalExpr, PlanProperties,
    ReplaceChildrenOptions,
};

/// The rule that swaps the operators. It is to run last.
#[derive(Debug)]
pub struct UseFarro;

impl PhysicalOptimizerRule for UseFarro {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|node| Ok(FarroExec::replacing(&node).map_or(Transformed::no(node), Transformed::yes))).data()
    }

    fn name(&self) -> &str {
        "use_farro"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// An operator of DataFusion's, which keeps its place in the plan but is run by farro.
#[derive(Debug)]
struct FarroExec {
    original: Arc<dyn ExecutionPlan>,
    /// Present for a repartition.
    shuffle: Option<Arc<shuffle::Shuffle>>,
}

impl FarroExec {
    fn replacing(node: &Arc<dyn ExecutionPlan>) -> Option<Arc<dyn ExecutionPlan>> {
        let shuffle = match node.downcast_ref::<RepartitionExec>() {
            // A shuffle does not merge sorted inputs.
            Some(repartition) if !repartition.preserve_order() => match repartition.partitioning() {
                partitioning @ (Partitioning::Hash(..) | Partitioning::RoundRobinBatch(_)) => {
                    Some(Arc::new(shuffle::Shuffle::new(repartition.input().clone(), partitioning.clone())))
                }
                _ => return None,
            },
            _ if node.is::<FilterExec>() => None,
            _ => return None,
        };
        Some(Arc::new(Self { original: node.clone(), shuffle }))
    }
}

impl DisplayAs for FarroExec {
    fn fmt_as(&self, format: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Farro").and_then(|()| self.original.fmt_as(format, formatter))
    }
}

impl ExecutionPlan for FarroExec {
    fn name(&self) -> &str {
        "FarroExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.original.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.original.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.original.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let options = ReplaceChildrenOptions::new(ChildrenPropertiesMode::Recompute);
        let original = self.original.clone().replace_children(children, options)?;
        Ok(Self::replacing(&original).unwrap_or(original))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        match &self.shuffle {
            Some(shuffle) => Ok(shuffle.clone().read(partition as u32, context)),
            None => filter::execute(self.original.downcast_ref().expect("it is one or the other"), partition, context),
        }
    }
}
