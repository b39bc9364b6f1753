//! States other than plain version 4, and files that are mistaken for states.

mod encrypted;
mod legacy;
mod old_providers;
mod recognition;
mod shown;
mod streaming;
mod support;
