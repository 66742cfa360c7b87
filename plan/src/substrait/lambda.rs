//! Lambdas, and references to their parameters.

use farro_expr::Expr;

use super::expression::Scope;
use super::proto::expression::Lambda;
use super::proto::expression::field_reference::LambdaParameterReference;
use super::translator::Translator;

impl<'a> Translator<'a> {
    /// A lambda that is an argument of a scalar function, whose binder takes it apart.
    pub fn lambda(&mut self, given: &'a Lambda, scope: &mut Scope) -> Option<Expr> {
        let types =
            self.required("parameters", &given.parameters, |t, all| t.each("types", &all.types, Self::data_type));
        let level = scope.lambdas.len();
        let parameters = types?.into_iter().enumerate().map(|(index, its)| Expr::parameter(level, index, its));
        scope.lambdas.push(parameters.collect());
        let body = self.operand("body", &given.body, scope);
        scope.lambdas.pop();
        Some(Expr::lambda(level, body?))
    }

    pub fn lambda_parameters(&mut self, reference: &LambdaParameterReference, scope: &Scope) -> Option<Vec<Expr>> {
        let parameters = scope.lambdas.iter().nth_back(reference.steps_out as usize).cloned();
        self.check(parameters.ok_or("a parameter of no enclosing lambda".into()))
    }
}
