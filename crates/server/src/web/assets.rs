//! The stylesheet, the script and the icon, all embedded.

use std::sync::LazyLock;

use axum::http::{Uri, header};
use axum::response::IntoResponse;
use zonedrift_model::digest;

use crate::http::extract::Id;
use crate::service::Problem;

const ASSETS: [(&str, &str, &str); 3] = [
    (
        "style.css",
        "text/css; charset=utf-8",
        include_str!("assets/style.css"),
    ),
    (
        "live.js",
        "text/javascript; charset=utf-8",
        include_str!("assets/live.js"),
    ),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

pub fn version() -> &'static str {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| digest(&ASSETS.map(|(_, _, content)| content.as_bytes())));
    &VERSION
}

pub async fn serve(Id(name): Id, uri: Uri) -> Result<impl IntoResponse, Problem> {
    let found = ASSETS.into_iter().find(|(own, ..)| *own == name);
    let (_, media_type, content) = found.ok_or_else(|| Problem::not_found("No such asset."))?;
    // During an upgrade, an old replica may be asked for the assets of a new one.
    let is_current = uri.query() == Some(version());
    let caching = if is_current {
        "max-age=31536000, immutable"
    } else {
        "no-store"
    };
    Ok((
        [
            (header::CONTENT_TYPE, media_type),
            (header::CACHE_CONTROL, caching),
        ],
        content,
    ))
}
