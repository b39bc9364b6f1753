//! The location of one state, or a pattern that matches several.

use std::collections::BTreeSet;

use super::backend::{Access, Backend, BackendType, DEFAULT_WORKSPACE, Url};
use super::error::{Result, error};
use super::pattern::Pattern;
use super::registry::BACKEND_TYPES;
use super::settings::BackendSettings;
use super::unknown::Unknown;

/// Suffixes of the files that backends keep next to states, which a broad pattern would also match.
const NOT_STATES: [&str; 6] = [
    ".backup",
    ".tflock",
    ".lock.info",
    "/.lock",
    "/.lockinfo",
    "/",
];

/// Selects which of the states at a location are read.
#[derive(Clone, Default)]
pub struct StateSelection {
    /// A workspace's name or a pattern of them; the default workspace when unset.
    pub workspaces: Option<String>,
    /// Patterns of keys, or of whole names, to leave out.
    pub exclude: Vec<String>,
}

/// A state or a pattern of states in a backend. No error quotes the URL, which could hold a
/// password.
pub struct Location {
    backend: Box<dyn Backend>,
    /// The canonical name: the same however the location was written, and free of secrets.
    name: String,
    /// Empty when there is one state, which `name` names.
    patterns: Vec<Pattern>,
    excluded: Vec<Pattern>,
    /// If workspaces were selected: their name or pattern, and the default workspace's key or
    /// pattern.
    chosen: Option<(String, String)>,
}

impl Location {
    /// A path, `-` or a URL, with or without the `tfstate+` that driftctl puts before a scheme.
    pub fn at(
        url: &str,
        settings: &BackendSettings,
        choice: &StateSelection,
        access: &Access,
    ) -> Result<Self> {
        let (kind, url) = split(url)?;
        let is_known = |key: &str| {
            let covers =
                |known: &&str| key == *known || known.ends_with('.') && key.starts_with(known);
            kind.settings.iter().any(covers)
        };
        if let Some(key) = settings.values.keys().find(|key| !is_known(key)) {
            let known = if kind.settings.is_empty() {
                "none".into()
            } else {
                kind.settings.join(", ")
            };
            return Err(error(format!(
                "this backend has no setting `{key}`; it has {known}"
            )));
        }
        Self::connect(kind, url, settings, choice, access)
    }

    /// From a `backend` block of this type. Settings that are not needed for reading are ignored.
    pub fn of_block(
        block: &str,
        settings: &BackendSettings,
        choice: &StateSelection,
        access: &Access,
    ) -> Result<Self> {
        let unsupported = || {
            error(format!(
                "the `{block}` backend is not supported; try `terraform state pull | zonedrift scan --from -`"
            ))
        };
        let kind = BACKEND_TYPES
            .iter()
            .find(|kind| kind.blocks.contains(&block))
            .ok_or_else(unsupported)?;
        Self::connect(
            kind,
            split(&(kind.url)(settings)?)?.1,
            settings,
            choice,
            access,
        )
    }

    /// A placeholder for a state whose backend is unknown. Every read fails with `cause`.
    pub fn unknown(name: &str, cause: &str) -> Self {
        Self {
            backend: Box::new(Unknown {
                name: name.to_owned(),
                cause: cause.to_owned(),
            }),
            name: name.to_owned(),
            patterns: Vec::new(),
            excluded: Vec::new(),
            chosen: None,
        }
    }

    fn connect(
        kind: &BackendType,
        url: Url<'_>,
        settings: &BackendSettings,
        choice: &StateSelection,
        access: &Access,
    ) -> Result<Self> {
        let (backend, key) = (kind.connect)(url, settings, access)?;
        let workspaces = choice.workspaces.as_deref().unwrap_or(DEFAULT_WORKSPACE);
        let chosen = choice
            .workspaces
            .clone()
            .map(|workspaces| (workspaces, key.clone()));
        let mut keys = Vec::new();
        if workspaces != DEFAULT_WORKSPACE {
            let no_workspaces = || error("this backend has no workspaces; name each state");
            keys.push(
                backend
                    .workspace_key(&key, workspaces)
                    .ok_or_else(no_workspaces)?,
            );
        }
        if Pattern::new(workspaces)?.matches(DEFAULT_WORKSPACE) {
            keys.push(key);
        }
        keys.dedup();
        let name = keys
            .iter()
            .map(|key| backend.prefix() + key)
            .collect::<Vec<_>>()
            .join(" and ");
        let is_one = |key: &String| !Pattern::has_wildcards(key) || backend.is_literal(key);
        if keys.iter().all(is_one) {
            keys.clear();
        }
        let compile = |texts: &[String]| {
            texts
                .iter()
                .map(|text| Pattern::new(text))
                .collect::<Result<_>>()
        };
        Ok(Self {
            backend,
            name,
            patterns: compile(&keys)?,
            excluded: compile(&choice.exclude)?,
            chosen,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_pattern(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub fn backend(&self) -> &dyn Backend {
        self.backend.as_ref()
    }

    /// The Terraform workspace of the state under `key`, if it can be determined.
    pub fn workspace_of<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        let shown = self.backend.workspace_of(key);
        let chosen = || {
            let (workspaces, default_key) = self.chosen.as_ref()?;
            if !Pattern::has_wildcards(workspaces) {
                return Some(workspaces.as_str());
            }
            if key == default_key {
                return Some(DEFAULT_WORKSPACE);
            }
            // No key contains a NUL, so use one to find where the backend puts the workspace's
            // name.
            let marked = self.backend.workspace_key(default_key, "\0")?;
            let (before, after) = marked.split_once('\0')?;
            key.strip_prefix(before)?.strip_suffix(after)
        };
        shown
            .filter(|name| *name != DEFAULT_WORKSPACE)
            .or_else(chosen)
            .or(shown)
    }

    /// The key of the state with this name, if this location includes it.
    pub fn key_of<'a>(&self, state: &'a str) -> Option<&'a str> {
        let key = state.strip_prefix(&self.backend.prefix())?;
        let belongs = if !self.is_pattern() {
            state == self.name
        } else {
            self.patterns.iter().any(|pattern| pattern.matches(key))
                && !self
                    .excluded
                    .iter()
                    .any(|each| each.matches(key) || each.matches(state))
                && !NOT_STATES.iter().any(|suffix| key.ends_with(suffix))
                && !key.ends_with(".terraform/terraform.tfstate")
        };
        belongs.then_some(key)
    }

    /// The names of the states that currently match. It is an error if there are none.
    pub async fn list(&self) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        for pattern in &self.patterns {
            let (start, depth) = pattern.listing_scope();
            let keys = self.backend.list(start, depth).await?;
            let all = keys.into_iter().map(|key| self.backend.prefix() + &key);
            names.extend(all.filter(|name| self.key_of(name).is_some()));
        }
        if names.is_empty() {
            Err(error(
                "no state matches; check the pattern (`*` stays within a folder, `**` does not)",
            ))
        } else {
            Ok(names.into_iter().collect())
        }
    }
}

/// The URL's scheme without driftctl's `tfstate+` prefix. A plain path is `file`, and `-` is
/// `stdin`.
pub fn scheme_of(url: &str) -> &str {
    match url.split_once("://") {
        Some((scheme, _)) => scheme.strip_prefix("tfstate+").unwrap_or(scheme),
        None if url == "-" => "stdin",
        None => "file",
    }
}

fn split(url: &str) -> Result<(&'static BackendType, Url<'_>)> {
    let scheme = scheme_of(url);
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    if url.is_empty() {
        return Err(error("the location is empty; give a path or a URL"));
    }
    let kind = BACKEND_TYPES
        .iter()
        .find(|kind| kind.schemes.contains(&scheme))
        .ok_or_else(|| {
            let schemes: Vec<_> = BACKEND_TYPES
                .iter()
                .filter_map(|kind| kind.schemes.first().copied())
                .collect();
            error(format!(
                "`{scheme}://` is not a supported backend; there are {}",
                schemes.join(", ")
            ))
        })?;
    Ok((kind, Url { scheme, rest }))
}
