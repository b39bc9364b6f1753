//! A file for each page, with the forms that it sends.

pub mod certificates;
pub mod changes;
pub mod finding;
pub mod findings;
pub mod forgiven;
pub mod names;
pub mod overview;
pub mod preferences;
pub mod sign_in;
pub mod silences;
pub mod sources;
pub mod zones;
