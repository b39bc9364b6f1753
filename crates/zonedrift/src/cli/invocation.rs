//! The arguments for the `zonedrift reconcile` commands that advice suggests. Finding ids are
//! derived from state names, so the command must locate the states exactly as this run did.

use zonedrift_config::{StateEntry, StateLocation, given_locations};
use zonedrift_engine::advice::Invocation;
use zonedrift_sources::state::scheme_of;

use super::EstateArgs;

/// Returns no arguments at all if one of them could contain a secret.
pub fn invocation(args: &EstateArgs, states: &[StateEntry]) -> Invocation {
    let locations = given_locations(&args.overrides());
    // A URL's user or query, or a header, can select the state without appearing in its name. A
    // command without them could restore another state's values under the same finding id.
    if states.iter().any(|entry| entry.place.kind() == "stdin")
        || locations.iter().any(|url| may_hold_secrets(url))
        || !args.driftctl.headers.is_empty()
    {
        return Invocation::default();
    }
    // The folder may have another workspace selected by the time that the command is pasted.
    let selected = match states {
        [
            StateEntry {
                place: StateLocation::Block(_),
                choice,
                ..
            },
        ] => choice.workspaces.clone(),
        _ => None,
    };
    let from = locations.into_iter().map(|url| ("--from", Some(url)));
    let others = [
        (
            "--config",
            args.config.as_ref().map(|path| path.display().to_string()),
        ),
        ("--terraform-dir", args.terraform_dir.clone()),
        ("--workspaces", args.workspaces.clone().or(selected)),
        (
            "--driftignore",
            args.driftignore
                .as_ref()
                .map(|path| path.display().to_string()),
        ),
        ("--tfc-endpoint", args.driftctl.tfc_endpoint.clone()),
        (
            "--azurerm-storage-account",
            args.driftctl.azurerm_storage_account.clone(),
        ),
        ("--role-name", args.role_name.clone()),
        (
            "--resolver",
            args.resolver.map(|resolver| resolver.0.to_string()),
        ),
    ];
    let given = from
        .chain(others)
        .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
    let resolve = (args.resolve == Some(true)).then(|| "--resolve".to_owned());
    Invocation {
        arguments: Some(given.flatten().chain(resolve).collect()),
        data_dir: states
            .iter()
            .find_map(|entry| entry.settings.data_dir.clone()),
    }
}

/// In the other schemes, `@` and `?` are part of a key or a pattern.
fn may_hold_secrets(url: &str) -> bool {
    let schemes = ["http", "https", "pg", "postgres", "postgresql", "consul"];
    schemes.contains(&scheme_of(url)) && url.contains(['@', '?'])
}
