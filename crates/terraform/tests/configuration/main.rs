//! Reading `ignore_changes` and the backend from a configuration.

mod backend;
mod ignore_changes;
mod modules;
mod support;
mod syntax;
