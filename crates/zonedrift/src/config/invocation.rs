//! The arguments that advice gives to `zonedrift reconcile`. Finding ids are made from the states'
//! names, so it must find the states just as this run did.

use zonedrift_engine::advice::Invocation;

use super::states::{given_locations, without_secrets};
use super::{Place, StateEntry};
use crate::cli::EstateArgs;

/// No argument holds a secret.
pub fn invocation(args: &EstateArgs, states: &[StateEntry]) -> Invocation {
    if states.iter().any(|entry| entry.place.kind() == "stdin") {
        return Invocation { arguments: None };
    }
    // The folder may have another workspace selected by the time that the command is pasted.
    let selected = match states {
        [StateEntry { place: Place::Block(_), choice, .. }] => choice.workspaces.clone(),
        _ => None,
    };
    let from = given_locations(args).into_iter().map(|url| ("--from", Some(without_secrets(&url))));
    let others = [
        ("--config", args.config.as_ref().map(|path| path.display().to_string())),
        ("--terraform-dir", args.terraform_dir.clone()),
        ("--workspaces", args.workspaces.clone().or(selected)),
        ("--driftignore", args.driftignore.as_ref().map(|path| path.display().to_string())),
        ("--role-name", args.role_name.clone()),
        ("--resolver", args.resolver.map(|resolver| resolver.0.to_string())),
    ];
    let given = from.chain(others).filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
    let resolve = (args.resolve == Some(true)).then(|| "--resolve".to_owned());
    Invocation { arguments: Some(given.flatten().chain(resolve).collect()) }
}
