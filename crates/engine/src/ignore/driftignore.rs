//! driftctl's `.driftignore`: each line is a pattern over `TYPE.ID[.FIELD]`, and the last to match wins.

use globset::{Glob, GlobBuilder, GlobSet};
use zonedrift_model::Subject;

#[derive(Clone, Debug, Default)]
pub struct DriftIgnore {
    globs: GlobSet,
    /// The line that each glob came from.
    lines: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("its patterns are too many to compile; use fewer with `*` in the middle")]
pub struct TooManyPatterns;

impl DriftIgnore {
    /// Also returns the numbers of the malformed lines, which match nothing.
    pub fn parse<'a>(
        lines: impl IntoIterator<Item = &'a str>,
    ) -> Result<(Self, Vec<usize>), TooManyPatterns> {
        let mut globs = Vec::new();
        let mut origins = Vec::new();
        let mut malformed = Vec::new();
        for (index, line) in lines.into_iter().map(str::trim).enumerate() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let pattern = line.strip_prefix('!').unwrap_or(line);
            let Some(whole) = glob(pattern) else {
                malformed.push(index + 1);
                continue;
            };
            globs.push(whole);
            globs.extend(glob(&format!("{pattern}.*")));
            origins.resize(globs.len(), line.to_owned());
        }
        let globs = GlobSet::new(globs).map_err(|_| TooManyPatterns)?;
        Ok((
            Self {
                globs,
                lines: origins,
            },
            malformed,
        ))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The line that ignores a resource with any of these names, unless a later `!` line overrides
    /// it.
    pub(crate) fn matching_line(&self, names: impl Iterator<Item = String>) -> Option<&str> {
        let last = names.flat_map(|name| self.globs.matches(name)).max()?;
        Some(self.lines[last].as_str()).filter(|line| !line.starts_with('!'))
    }
}

/// Compiles a pattern as driftctl does: braces are literal, and `**` is the same as `*`.
fn glob(pattern: &str) -> Option<Glob> {
    let mut plain = String::new();
    let mut escaped = false;
    let mut after_star = false;
    for character in pattern.chars() {
        let is_star = character == '*' && !escaped;
        if matches!(character, '{' | '}') && !escaped {
            plain.push('\\');
        }
        if !(is_star && after_star) {
            plain.push(character);
        }
        escaped = character == '\\' && !escaped;
        after_star = is_star;
    }
    GlobBuilder::new(&plain).backslash_escape(true).build().ok()
}

/// The resource type and the ids that driftctl uses for `subject`.
pub fn driftctl_ids(subject: &Subject) -> (&'static str, Vec<String>) {
    let (resource_type, id) = match subject {
        Subject::Record(zone, key) => {
            return (
                zone.record_resource(key, None)
                    .map_or("", |resource| resource.resource_type),
                zone.driftctl_record_ids(key),
            );
        }
        Subject::VpcAssociation(zone, vpc) => zone.vpc_association(vpc).unwrap_or_default(),
        Subject::Delegation(name) => ("delegation", name.to_string()),
        Subject::Object(id) => (id.resource_type(), id.resource_id()),
    };
    (resource_type, vec![id])
}
