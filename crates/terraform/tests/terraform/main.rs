//! Reading states: real ones, the shapes that Terraform can write, and broken ones.

mod accounts;
mod aws_fixture;
mod bad_input;
mod google_fixture;
mod instances;
mod secrets;
mod support;
