use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Where and how Terraform is run for one state, as far as that is known. This is public JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct WorkingDirectory {
    pub tool: Tool,
    /// The root module or Terragrunt unit, as it was passed to zonedrift.
    pub path: Option<String>,
    /// Null if the state's location does not show it, as for a downloaded copy.
    pub workspace: Option<String>,
    /// The `TF_DATA_DIR` through which the state was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_dir: Option<String>,
    /// The folder's backend points at this state, so running Terraform there cannot affect another.
    pub backend_matches: bool,
    /// Other states or workspaces are applied from the same configuration.
    pub shared: bool,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tool {
    #[default]
    Terraform,
    Tofu,
    Terragrunt,
}
