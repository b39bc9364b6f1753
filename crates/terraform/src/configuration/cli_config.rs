//! The `credentials` blocks of `.terraformrc`, and of the file that `terraform login` writes.

use std::io::Read;
use std::path::Path;

use super::files::text_of;
use super::hcl;
use super::tree::{Node, Strings};

/// The host's token. An unparseable file also gives `None`, since another file may have the token.
pub fn read_cli_token(file: impl Read, host: &str) -> Option<String> {
    let text = text_of(file, Path::new("")).ok()?;
    let is_json = text.trim_start().starts_with('{');
    let config = if is_json {
        Node::from_json(&text, Strings::Literal)
    } else {
        hcl::parse(&text)
    }
    .ok()?;
    let mut hosts = config.all("credentials").flat_map(Node::entries);
    let (_, block) = hosts.find(|(name, _)| name.eq_ignore_ascii_case(host))?;
    block.get("token")?.text().map(str::to_owned)
}
