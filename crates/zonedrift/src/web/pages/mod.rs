//! A file for each page, with the forms that it sends.

pub mod certificates;
pub mod finding;
pub mod findings;
pub mod forgiven;
pub mod overview;
pub mod preferences;
pub mod sign_in;
pub mod silences;
pub mod sources;
pub mod zones;

use zonedrift_store::{FindingFilter, Sort, StoredFinding};

use crate::api::Api;
use crate::api::extract::{NoParams, Params};
use crate::api::problem::Problem;

const NO_PARAMS: Params<NoParams> = Params(NoParams {});

/// The worst first.
async fn findings_by_id(api: &Api, id: Vec<String>) -> Result<Vec<StoredFinding>, Problem> {
    let limit = id.len();
    if limit == 0 {
        return Ok(Vec::new());
    }
    let filter = FindingFilter {
        id,
        ..FindingFilter::default()
    };
    Ok(api
        .store()?
        .findings(&filter, Sort::Severity, None, limit)
        .await?
        .items)
}
