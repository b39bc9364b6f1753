//! Expands the placeholders in `terraform_dir` from the parts of a state's key.

/// Leaves any other text in braces as it is.
pub fn expand(
    template: &str,
    key: &str,
    workspace_prefix: &str,
    workspace: Option<&str>,
) -> String {
    let (folder, file) = without_workspace(key, workspace_prefix);
    let name = file.strip_suffix(".tfstate").unwrap_or(file);
    let folders = Vec::from_iter(folder.split('/').filter(|part| !matches!(*part, "" | ".")));
    let value = |placeholder: &str| {
        let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        Some(match placeholder {
            "dir" => folder.to_owned(),
            "name" => name.to_owned(),
            "workspace" => workspace?.to_owned(),
            _ if let Some(first) = placeholder.strip_suffix("..") => {
                folders.get(index(first)?..)?.join("/")
            }
            _ => (*folders.get(index(placeholder)?)?).to_owned(),
        })
    };
    let mut pieces = template.split('{');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        expanded += &match piece
            .split_once('}')
            .and_then(|(inside, rest)| Some((value(inside)?, rest)))
        {
            Some((value, rest)) => value + rest,
            None => format!("{{{piece}"),
        };
    }
    expanded
}

/// The folder and the file name of a key, which are the same for each of its workspaces.
fn without_workspace<'a>(key: &'a str, workspace_prefix: &str) -> (&'a str, &'a str) {
    let below_prefix = key
        .strip_prefix(workspace_prefix)
        .and_then(|rest| rest.strip_prefix('/'));
    let key = below_prefix
        .and_then(|rest| rest.split_once('/'))
        .map_or(key, |(_, key)| key);
    let file = key.rsplit('/').next().unwrap_or(key);
    let key = key
        .split_once("terraform.tfstate.d/")
        .map_or(key, |(before, _)| before);
    (key.rsplit_once('/').map_or(".", |(folder, _)| folder), file)
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn every_workspace_has_the_folder_of_the_default_one() {
        for (key, folder) in [
            ("terraform.tfstate", "."),
            ("terraform.tfstate.d/prod/terraform.tfstate", "."),
            ("envs/dns/terraform.tfstate", "envs/dns"),
            (
                "envs/dns/terraform.tfstate.d/prod/terraform.tfstate",
                "envs/dns",
            ),
            ("env:/prod/envs/dns/terraform.tfstate", "envs/dns"),
        ] {
            assert_eq!(expand("{dir}", key, "env:", None), folder, "{key}");
        }
    }

    #[test]
    fn each_part_of_the_key_has_a_placeholder() {
        for (template, folder) in [
            ("stacks/{2}", "stacks/web"),
            ("{1}-{name}", "teams-edge"),
            ("live/{workspace}/{2..}", "live/prod/web/eu"),
            ("{4}/{0}/{other}/{", "{4}/{0}/{other}/{"),
        ] {
            assert_eq!(
                expand(
                    template,
                    "env:/prod/teams/web/eu/edge.tfstate",
                    "env:",
                    Some("prod")
                ),
                folder
            );
        }
    }
}
