//! The layout that all pages share: header, menu and footer.

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use url::form_urlencoded;
use zonedrift_config::Access;
use zonedrift_store::Coverage;

use super::pages::preferences::{THEME_COOKIE, THEMES};
use super::query::local_path;
use super::{assets, session, show};
use crate::service::{Problem, ScopedService, Shared};

const CSP: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const SECTIONS: [(&str, &str); 9] = [
    ("/", "Overview"),
    ("/findings", "Findings"),
    ("/certificates", "Certificates"),
    ("/zones", "Zones"),
    ("/changes", "Changes"),
    ("/sources", "Sources"),
    ("/silences", "Silences"),
    ("/forgiven", "Forgiven"),
    ("/ignored", "Ignored"),
];

pub type Page = Result<Response, Problem>;

/// What the layout needs from a request. It needs no database, so error pages can use it too.
pub struct Frame {
    /// The page to come back to: this one, or the one that sent the form.
    pub here: String,
    pub is_form: bool,
    theme: &'static str,
    is_demo: bool,
    /// The name of the token that the cookie stands for.
    signed_in_as: Option<String>,
}

/// The context of an authenticated request for a page.
pub struct PageContext {
    pub service: ScopedService,
    pub frame: Frame,
    /// Read before the page's data, so that it never describes a newer evaluation than the page
    /// shows.
    pub coverage: Coverage,
    pub may_write: bool,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Document<'a> {
    frame: &'a Frame,
    title: &'a str,
    content: String,
    coverage: Option<&'a Coverage>,
    /// The labels that the caller is limited to, if any.
    labels: String,
    is_live: bool,
    has_menu: bool,
}

impl Frame {
    pub fn new(service: &Shared, request: &Parts) -> Self {
        let access = &service.settings().access;
        let headers = &request.headers;
        let page: Option<Uri> = if request.method.is_safe() {
            Some(request.uri.clone())
        } else {
            headers
                .get(header::REFERER)
                .and_then(|url| url.as_bytes().try_into().ok())
        };
        let chosen = session::cookies(headers, THEME_COOKIE).next();
        let theme = THEMES
            .into_iter()
            .find(|theme| chosen.as_deref() == Some(theme));
        let path = page.as_ref().and_then(Uri::path_and_query);
        Self {
            here: local_path(path.map(|path| path.as_str())).to_owned(),
            is_form: !request.method.is_safe(),
            theme: theme.unwrap_or(THEMES[0]),
            is_demo: access.is_demo,
            signed_in_as: session::token(access, headers).map(|token| token.name.clone()),
        }
    }

    /// A page that shows nothing from the database.
    pub fn notice(&self, status: StatusCode, title: &str, content: &impl Template) -> Page {
        let document = Document {
            frame: self,
            title,
            content: render(content)?,
            coverage: None,
            labels: String::new(),
            // A 503 page refreshes until the real page loads. After a failed form it must stay, so
            // that the user sees it.
            is_live: status == StatusCode::SERVICE_UNAVAILABLE && !self.is_form,
            has_menu: status != StatusCode::UNAUTHORIZED && !self.is_in("/sign-in"),
        };
        document.respond(status)
    }

    /// The page's `label` filters, or one blank one for the form to offer.
    pub fn label_filters(&self) -> Vec<String> {
        let query = self.here.split_once('?').map_or("", |(_, query)| query);
        let labels = form_urlencoded::parse(query.as_bytes())
            .filter(|(name, value)| name == "label" && !value.is_empty());
        let labels = Vec::from_iter(labels.map(|(_, value)| value.into_owned()));
        if labels.is_empty() {
            vec![String::new()]
        } else {
            labels
        }
    }

    fn has_theme(&self, theme: &str) -> bool {
        self.theme == theme
    }

    pub fn is_in(&self, section: &str) -> bool {
        let first_segment = |path| str::split(path, ['/', '?']).nth(1);
        first_segment(&self.here) == first_segment(section)
    }
}

impl PageContext {
    pub fn page(&self, title: &str, content: &impl Template) -> Page {
        self.page_with(StatusCode::OK, title, content)
    }

    /// A page that answers a form is not refreshed, since that would replace it with the page before.
    pub fn page_with(&self, status: StatusCode, title: &str, content: &impl Template) -> Page {
        let document = Document {
            frame: &self.frame,
            title,
            content: render(content)?,
            coverage: Some(&self.coverage),
            labels: self.service.caller.labels.to_string(),
            is_live: !self.frame.is_form,
            has_menu: true,
        };
        document.respond(status)
    }
}

impl Document<'_> {
    fn respond(&self, status: StatusCode) -> Page {
        // With `no-referrer`, browsers would send forms with `Origin: null`.
        let headers = [
            (header::CONTENT_SECURITY_POLICY, CSP),
            (header::REFERRER_POLICY, "same-origin"),
        ];
        Ok((status, headers, Html(render(self)?)).into_response())
    }
}

fn render(template: &impl Template) -> Result<String, Problem> {
    template.render().map_err(|error| {
        Problem::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("Cannot render the page: {error}"),
        )
    })
}

impl FromRequestParts<Shared> for Frame {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Shared) -> Result<Self, Problem> {
        Ok(Self::new(service, parts))
    }
}

impl FromRequestParts<Shared> for PageContext {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Shared) -> Result<Self, Problem> {
        let scoped = ScopedService::from_request_parts(parts, service).await?;
        Ok(Self {
            frame: Frame::new(service, parts),
            may_write: scoped.caller.access == Access::Write,
            service: scoped,
            coverage: service.store()?.coverage().await?,
        })
    }
}
