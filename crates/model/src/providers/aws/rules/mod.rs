//! The AWS-specific equivalence rules, one per file.

mod alias_dualstack;
mod alias_zone_id;
mod health_check_defaults;
mod key_algorithm;
mod primary_name;

pub use health_check_defaults::remove_default;

use crate::rule::Rule;

pub const ALL: &[Rule] = &[
    primary_name::RULE,
    alias_dualstack::RULE,
    alias_zone_id::RULE,
    key_algorithm::RULE,
];
