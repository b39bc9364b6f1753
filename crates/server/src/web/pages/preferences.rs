//! The form that chooses the colour theme.

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect};
use jiff::SignedDuration;
use serde::Deserialize;

use crate::service::Problem;
use crate::web::query::{Form, local_path};
use crate::web::session::set_cookie;

pub const THEME_COOKIE: &str = "zonedrift_theme";
/// The first is the default, and follows the operating system's setting.
pub const THEMES: [&str; 3] = ["auto", "light", "dark"];
const REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(365 * 24);

#[derive(Deserialize)]
pub struct ThemeChoice {
    theme: String,
    next: Option<String>,
}

pub async fn set_theme(
    headers: HeaderMap,
    Form(ThemeChoice { theme, next }): Form<ThemeChoice>,
) -> Result<impl IntoResponse, Problem> {
    if !THEMES.contains(&theme.as_str()) {
        return Err(Problem::bad(
            "theme",
            format!("is none of {}", THEMES.join(", ")),
        ));
    }
    let cookie = set_cookie(THEME_COOKIE, &theme, REMEMBERED_FOR, &headers);
    Ok((cookie, Redirect::to(local_path(next.as_deref()))))
}
