use axum::Json;
use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::StatusCode;
use zonedrift_engine::impact::{Impact, ImpactRequest};

use super::JsonResult;
use crate::http::extract::{LargeBody, NoParams, Params};
use crate::service::ScopedService;
use crate::service::problem::{self, Problem};

pub const PATH: &str = "/impact";

/// Predict what plans would break or repair
///
/// `zonedrift explain --server` builds the body from a plan; a raw plan is not accepted. A token that may only
/// read is enough, and nothing is stored.
#[utoipa::path(
    post, path = PATH, tag = "plans", request_body = ImpactRequest,
    responses(
        (status = OK, body = Impact),
        (status = CONFLICT, description = "The plans cannot be assigned to states", body = Problem, content_type = problem::MEDIA_TYPE),
        (status = PAYLOAD_TOO_LARGE, description = "The body is larger than 16 MiB", body = Problem, content_type = problem::MEDIA_TYPE),
    ),
)]
pub async fn predict(
    service: ScopedService,
    _: Params<NoParams>,
    mut request: Request,
) -> JsonResult<Impact> {
    let _upload = service.plan_uploads.acquire().await;
    DefaultBodyLimit::max(ImpactRequest::MAX_MIB << 20).apply(&mut request);
    let LargeBody(plans) = LargeBody::from_request(request, &()).await.map_err(|problem| {
        if problem.status != StatusCode::PAYLOAD_TOO_LARGE {
            return problem;
        }
        let limit = ImpactRequest::MAX_MIB;
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is larger than {limit} MiB. Send fewer plans at once, or use `explain --from`."))
    })?;
    service.impact(plans).await.map(Json)
}
