//! Detects a state's format from its top-level keys, which may come in any order.

mod flatmap;
mod resource;
pub mod show_json;
mod v3;
mod v4;

use std::io::Read;

use serde_json::Value;
use zonedrift_model::{Provider, State};

use crate::collect::Collector;
use crate::encryption::Envelope;
use crate::json::{self, Json};
use crate::{StateError, as_utf8};

pub enum Contents {
    Plain(State),
    Encrypted(Envelope),
}

pub fn read(bytes: impl Read, providers_off: &[Provider]) -> Result<Contents, StateError> {
    let mut text = as_utf8(bytes);
    let mut start = Vec::new();
    text.by_ref()
        .take(4)
        .read_to_end(&mut start)
        .map_err(StateError::Read)?;
    // A saved plan is a zip archive.
    if start == b"PK\x03\x04" {
        return Err(StateError::Plan);
    }
    let mut json = Json::new(start.as_slice().chain(text));
    if json.peek()?.is_none() {
        return Err(StateError::Empty);
    }
    let mut document = Document::default();
    let parsed = json
        .object(|json, key| document.read_field(json, key))
        .and_then(|()| json.end());

    // Report a plan or a newer version first, since either would explain a parse error.
    match (document.version, parsed) {
        _ if document.is_plan => Err(StateError::Plan),
        (Some(version @ 5..), _) => Err(StateError::NewerVersion(version)),
        (_, Err(error)) => Err(error.into()),
        _ if document.envelope.has_data() => Ok(Contents::Encrypted(document.envelope)),
        _ => document.into_state(providers_off).map(Contents::Plain),
    }
}

#[derive(Default)]
struct Document {
    version: Option<u64>,
    /// The version field of `terraform show -json` and similar output.
    format_version: Option<String>,
    lineage: Option<String>,
    serial: Option<Value>,
    has_backend: bool,
    has_unknown_keys: bool,
    is_plan: bool,
    resources: Option<Collector>,
    modules: Option<Collector>,
    values: Option<Collector>,
    envelope: Envelope,
}

impl Document {
    fn read_field(&mut self, json: &mut Json<'_>, key: &str) -> json::Result<()> {
        match key {
            "version" => self.version = json.parse()?,
            "format_version" => self.format_version = json.parse()?,
            "serial" => self.serial = Some(json.parse()?),
            "lineage" => self.lineage = json.parse()?,
            "resources" => self.resources = Some(v4::read_resources(json)?),
            "modules" => self.modules = Some(v3::read_modules(json)?),
            "values" => self.values = Some(show_json::read_values(json)?),
            "meta" => self.envelope.meta = json.parse()?,
            "encryption_version" => self.envelope.version = json.parse()?,
            "encrypted_data" => self.envelope.data = json.raw_string()?,
            _ => {
                self.note_key(key);
                json.skip()?;
            }
        }
        Ok(())
    }

    fn note_key(&mut self, key: &str) {
        match key {
            "backend" | "state_store" => self.has_backend = true,
            "planned_values" | "resource_changes" | "@level" => self.is_plan = true,
            "terraform_version" | "outputs" | "checks" | "check_results" | "remote" => {}
            _ => self.has_unknown_keys = true,
        }
    }

    /// Whether this is a state without resources. `version` alone is not enough, since many other
    /// files have one.
    fn is_bare_state(&self) -> bool {
        let has_content =
            self.resources.is_some() || self.modules.is_some() || self.has_unknown_keys;
        (self.lineage.is_some() || self.serial.is_some()) && !has_content
    }

    fn into_state(self, providers_off: &[Provider]) -> Result<State, StateError> {
        let not_state = |why: &str| Err(StateError::NotState(why.to_owned()));
        let is_bare_state = self.is_bare_state();
        let collected = match (self.version, self.format_version) {
            (Some(4), _) => self.resources,
            (Some(1..4), _) => self.modules,
            (Some(_), _) => return not_state("its `version` is 0"),
            (None, None) => return not_state("it has no `version`"),
            (None, Some(format)) if !format.starts_with("0.") && !format.starts_with("1.") => {
                return not_state("its `format_version` is newer than this zonedrift");
            }
            (None, Some(_)) if self.values.is_none() && self.has_unknown_keys => {
                return not_state("it has no `values`");
            }
            (None, Some(_)) => Some(self.values.unwrap_or_default()),
        };
        if self.has_backend && !collected.as_ref().is_some_and(Collector::has_resources) {
            return Err(StateError::BackendSettings);
        }
        if collected.is_none() && !is_bare_state {
            return not_state("it has no `resources`, or before version 4 no `modules`");
        }
        let lineage = self.lineage.unwrap_or_default();
        if lineage.contains('\0') {
            return not_state("its `lineage` is not text");
        }
        Ok(State {
            serial: self.serial.and_then(|serial| serial.as_u64()),
            ..collected
                .unwrap_or_default()
                .finish(lineage, providers_off)?
        })
    }
}
