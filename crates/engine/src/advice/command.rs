//! Builds shell commands that include their directory and workspace, so that pasting one cannot
//! affect another state.

use zonedrift_model::{Address, Finding, Provider, RecordOwner, WorkingDirectory, is_unprintable};

use super::{Step, StepKind};

/// The command-line arguments that make `zonedrift` find the same states under the same names.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// `None` if they would include a secret or need standard input.
    pub arguments: Option<Vec<String>>,
    /// The value of `TF_DATA_DIR`, if it is set and a folder is read.
    pub data_dir: Option<String>,
}

impl Invocation {
    /// A `zonedrift reconcile` command with these options, if one can be written safely.
    pub fn reconcile(&self, options: &str) -> Option<String> {
        let words = self
            .arguments
            .as_ref()?
            .iter()
            .map(|word| Some(format!(" {}", shell_word(word)?)));
        let arguments = words.collect::<Option<String>>()?;
        let command = format!("zonedrift reconcile {options}{arguments}");
        Some(match &self.data_dir {
            Some(folder) => format!("TF_DATA_DIR={} {command}", shell_word(folder)?),
            None => command,
        })
    }
}

/// Builds Terraform commands for one state.
#[derive(Clone, Copy)]
pub struct Terraform<'a> {
    pub state: &'a str,
    pub directory: Option<&'a WorkingDirectory>,
}

/// A Terraform operation on one resource address.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Used instead of `Apply` when applying might destroy something.
    Plan(&'a str),
    Apply(&'a str),
    Refresh(&'a str),
    PlanReplacement(&'a str),
    Forget(&'a str),
}

impl<'a> Terraform<'a> {
    pub fn of(finding: &'a Finding) -> Option<Self> {
        Some(Self {
            state: finding.state.as_deref()?,
            directory: finding.working_directory.as_deref(),
        })
    }

    pub fn of_owner(owner: &'a RecordOwner) -> Self {
        Self {
            state: &owner.state,
            directory: Some(&owner.working_directory),
        }
    }

    /// An advice step with the command for `action`. Any caveats are appended to `text`.
    pub fn step(self, way: StepKind, text: impl Into<String>, action: Action<'_>) -> Step {
        let mut text = text.into();
        if matches!(way, StepKind::Adopt | StepKind::Delete) && !matches!(action, Action::Forget(_))
        {
            text += self.sharing_note();
        }
        if matches!(action, Action::Apply(address) if is_exclusive_list(address)) {
            text += " The list deletes what it omits, so read the plan before you apply it.";
        }
        if !self.selects_this_state() {
            text += &format!(
                " This only previews; first see that Terraform uses {}.",
                self.state
            );
        }
        way.step(text).with_command(self.command(action))
    }

    /// A warning to append to a step that edits a shared configuration. Empty if it is not shared.
    pub fn sharing_note(self) -> &'static str {
        if self.directory.is_some_and(|directory| directory.shared) {
            " Other workspaces or states run the same configuration, so make the edit apply to this one alone."
        } else {
            ""
        }
    }

    /// Whether a command is certain to use this state, rather than whichever backend and workspace
    /// are selected.
    fn selects_this_state(self) -> bool {
        self.directory
            .is_some_and(|each| each.backend_matches && each.workspace.is_some())
    }

    fn command(self, action: Action<'_>) -> Option<String> {
        let unknown = WorkingDirectory::default();
        let WorkingDirectory {
            tool,
            path,
            workspace,
            data_dir,
            ..
        } = self.directory.unwrap_or(&unknown);
        let (arguments, address) = match (action, self.selects_this_state()) {
            (Action::Apply(address), true) if !is_exclusive_list(address) => {
                ("apply -target=", address)
            }
            (Action::Apply(address) | Action::Plan(address), _) => ("plan -target=", address),
            (Action::Refresh(address), true) => ("apply -refresh-only -target=", address),
            (Action::Refresh(address), false) => ("plan -refresh-only -target=", address),
            (Action::PlanReplacement(address), _) => ("plan -replace=", address),
            (Action::Forget(address), true) => ("state rm ", address),
            (Action::Forget(address), false) => ("state rm -dry-run ", address),
        };
        let mut command = String::new();
        for (name, value) in [("TF_DATA_DIR", data_dir), ("TF_WORKSPACE", workspace)] {
            if let Some(value) = value {
                command += &format!("{name}={} ", shell_word(value)?);
            }
        }
        command += &format!("{tool} {arguments}{}", shell_word(address)?);
        Some(match path.as_deref() {
            None | Some(".") => command,
            // A subshell keeps the user's directory, so that the next command's relative path
            // works.
            Some(path) if path.starts_with('-') => {
                format!("(cd ./{} && {command})", shell_word(path)?)
            }
            Some(path) => format!("(cd {} && {command})", shell_word(path)?),
        })
    }
}

fn is_exclusive_list(address: &str) -> bool {
    let mut lists =
        Provider::dialects().filter_map(|dialect| dialect.records.exclusive_list.as_ref());
    lists.any(|list| list.resource_type == Address::parse(address).resource_type)
}

pub fn dig(options: &str, name: Option<&str>) -> Option<String> {
    Some(format!("dig {options} -q {}", shell_word(name?)?))
}

/// Quotes `text` as one POSIX shell word. `None` if it has unprintable characters, since the user
/// could not see what they paste.
pub fn shell_word(text: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/:".contains(&byte);
    if text.bytes().all(is_plain) && !text.is_empty() {
        Some(text.to_owned())
    } else {
        // Terraform's docs quote addresses this way, and it also works in PowerShell.
        (!text.contains(is_unprintable)).then(|| format!("'{}'", text.replace('\'', r"'\''")))
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_shell_reads_a_quoted_word_back_as_it_was() {
        for word in [
            "a.b",
            r#"a.b["it's $HOME `echo x`"]"#,
            "*.example.com",
            r"a\052 b;",
            "~",
            "",
        ] {
            let script = format!("printf '<%s>' {}", shell_word(word).unwrap());
            let output = Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(
                String::from_utf8(output.stdout).unwrap(),
                format!("<{word}>")
            );
        }
        assert_eq!(shell_word("a\nb"), None);
    }
}
