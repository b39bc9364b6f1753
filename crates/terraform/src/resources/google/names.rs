//! How the Google provider's resources name their projects and each other.

use serde_json::Value;
use zonedrift_model::ZoneId;
use zonedrift_model::providers::google;

use crate::attributes::{AttributeError, Attributes, Result};
use crate::resources::resource_type::DefaultValue;

/// A resource that leaves out its `project` gets the provider's.
pub const DEFAULT_PROJECT: (&str, DefaultValue) = ("project", DefaultValue::Unchanged);

/// A Google resource's project, which old providers recorded only in its id or its link.
pub fn google_project(attributes: Attributes<'_>) -> Result<String> {
    if let Some(project) = attributes.optional("project")? {
        return Ok(project);
    }
    let id = attributes.text("id")?;
    let link = attributes.text("self_link")?;
    let path = id
        .strip_prefix("projects/")
        .or_else(|| Some(link.split_once("/projects/")?.1));
    let project = path.and_then(|path| path.split('/').next());
    project
        .map(str::to_owned)
        .ok_or(AttributeError::Unset("project"))
}

/// The short name of a Google resource that may be given as a path.
pub fn last_segment(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_owned()
}

/// The zone that `attribute` names, on one side of a planned change.
pub fn planned_zone(resource: &Value, attribute: &str) -> Option<ZoneId> {
    let project = resource["project"].as_str().unwrap_or_default();
    Some(google::zone_id(
        project,
        last_segment(resource[attribute].as_str()?),
    ))
}
