//! Advice for `unmanaged_zone` and `unmanaged_certificate` findings.

use zonedrift_model::{Finding, Kind};

use super::Step;
use super::StepKind::{Adopt, Check, Delete};

/// Deletion comes last and has no command, since an unwatched state or a person may depend on it.
pub fn unmanaged(finding: &Finding) -> Vec<Step> {
    let Some(discovered) = &finding.discovered else {
        return Vec::new();
    };
    let (place, delete) = if finding.kind == Kind::UnmanagedZone {
        (
            "",
            "If nobody needs it, delete it. If it is public, first remove any delegation to it, so that nobody else can claim the name.",
        )
    } else {
        (
            ", in the certificate's region",
            "If nothing uses it, delete it.",
        )
    };
    let adopt = format!(
        "To keep it, add this to a root module whose provider uses the account or project {}{place}. Apply once the plan only imports.",
        discovered.account
    );
    vec![
        Check.step(
            "Find out who made it. If a state that is not watched owns it, watch that one too.",
        ),
        Adopt.step(adopt).with_hcl(discovered.hcl.clone()),
        Delete.step(delete),
    ]
}
