//! `arrow_arith::temporal`.
