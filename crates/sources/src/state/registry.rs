//! The list of state backends.

use super::backend::BackendType;
use super::{azurerm, consul, gcs, http, kubernetes, local, pg, s3, stdin, tfcloud};

pub const BACKEND_TYPES: &[BackendType] = &[
    local::BACKEND_TYPE,
    stdin::BACKEND_TYPE,
    s3::BACKEND_TYPE,
    gcs::BACKEND_TYPE,
    azurerm::BACKEND_TYPE,
    http::BACKEND_TYPE,
    tfcloud::BACKEND_TYPE,
    pg::BACKEND_TYPE,
    kubernetes::BACKEND_TYPE,
    consul::BACKEND_TYPE,
];
