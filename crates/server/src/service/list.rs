//! What every list has in common.

use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{IntoParams, PartialSchema, ToSchema};
use zonedrift_model::Label;
use zonedrift_store::{Coverage, Page};

use super::{Problem, Service};

const DEFAULT_LIMIT: usize = 100;
pub const MAX_LIMIT: usize = 1000;

/// A page of results. Check `complete`: an empty list does not mean "no drift" if a source could
/// not be read.
#[derive(Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    /// The number of items on all pages together.
    pub total: i64,
    /// Pass it as `cursor`, with the same filters, for the next page.
    pub next_cursor: Option<String>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

impl Service {
    /// Reads the coverage before the items, so that `complete` never describes a newer evaluation
    /// than the items do.
    pub async fn list<T, E: Into<Problem>>(
        &self,
        page: impl Future<Output = Result<Page<T>, E>>,
    ) -> Result<List<T>, Problem> {
        let coverage = self.store()?.coverage().await?;
        let Page { items, total, next } = page.await.map_err(Into::into)?;
        Ok(List {
            items,
            total,
            next_cursor: next.map(|next| BASE64.encode(next)),
            coverage,
        })
    }

    /// Like [`Self::list`], but prefixes the cursor with `name`, so that `position_in` can reject
    /// another list's cursor.
    pub async fn list_named<T, E: Into<Problem>>(
        &self,
        name: &str,
        page: impl Future<Output = Result<Page<T>, E>>,
    ) -> Result<List<T>, Problem> {
        let named = |page: Page<T>| Page {
            next: page.next.map(|next| format!("{name} {next}")),
            ..page
        };
        self.list(async { page.await.map(named) }).await
    }

    /// Like [`Self::list`], for a list that always fits on one page.
    pub async fn list_unpaged<T, E: Into<Problem>>(
        &self,
        items: impl Future<Output = Result<Vec<T>, E>>,
    ) -> Result<List<T>, Problem> {
        let whole = |items: Vec<T>| Page {
            total: items.len() as i64,
            items,
            next: None,
        };
        self.list(async { items.await.map(whole) }).await
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

/// The `next_cursor` of the page before.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(min_length = 1)]
pub struct Cursor(pub String);

const BAD_CURSOR: &str = "is not a `next_cursor` of this list, in this order";

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let position = BASE64
            .decode(text)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok());
        position
            .filter(|position| !position.contains('\0'))
            .map(Self)
            .ok_or(BAD_CURSOR)
    }
}

/// Parses the cursor, if there is one.
pub fn position<T>(
    cursor: &Option<Cursor>,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Problem> {
    cursor
        .as_ref()
        .map(|cursor| parse(&cursor.0).ok_or_else(|| Problem::bad("cursor", BAD_CURSOR)))
        .transpose()
}

/// The same, for a cursor that [`Service::list_named`] made.
pub fn position_in<T: FromStr>(name: &str, cursor: &Option<Cursor>) -> Result<Option<T>, Problem> {
    position(cursor, |text| {
        text.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()
    })
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "usize")]
pub struct Limit(pub usize);

impl Default for Limit {
    fn default() -> Self {
        Self(DEFAULT_LIMIT)
    }
}

impl TryFrom<usize> for Limit {
    type Error = String;

    fn try_from(limit: usize) -> Result<Self, String> {
        (1..=MAX_LIMIT)
            .contains(&limit)
            .then_some(Self(limit))
            .ok_or(format!("must be from 1 to {MAX_LIMIT}"))
    }
}

impl ToSchema for Limit {}

impl PartialSchema for Limit {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(Type::Integer)
            .description(Some("The maximum number of items on a page."))
            .minimum(Some(1))
            .maximum(Some(MAX_LIMIT))
            .default(Some(DEFAULT_LIMIT.into()))
            .into()
    }
}

/// The parameters of a list that can be filtered by label.
#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LabelledPaging {
    /// A label of a state, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}
