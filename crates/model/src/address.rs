/// A Terraform resource address, split into its parts.
#[derive(Debug, Default, PartialEq)]
pub struct Address<'a> {
    /// The names of the module calls, from the root down.
    pub modules: Vec<&'a str>,
    pub resource_type: &'a str,
    pub name: &'a str,
    /// The resource's own instance key with its brackets, or empty.
    pub key: &'a str,
}

impl<'a> Address<'a> {
    pub fn parse(address: &'a str) -> Self {
        let mut parsed = Self::default();
        let mut rest = address;
        while let Some(call) = rest.strip_prefix("module.") {
            let (name, after) = split_first_name(call);
            parsed.modules.push(name);
            rest = after;
        }
        (parsed.resource_type, rest) = split_first_name(rest);
        parsed.name = split_first_name(rest).0;
        parsed.key = &rest[parsed.name.len()..];
        parsed
    }

    /// The address of the `resource` block, without instance keys: `module.dns.TYPE.www`.
    pub fn block(&self) -> String {
        let calls: String = self
            .modules
            .iter()
            .flat_map(|name| ["module.", name, "."])
            .collect();
        format!("{calls}{}.{}", self.resource_type, self.name)
    }
}

/// Splits off the first name, and skips its instance key and dot. A quoted key may contain dots.
fn split_first_name(text: &str) -> (&str, &str) {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    let (mut quoted, mut escaped) = (false, false);
    let after = rest.split_once(|character| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        character == '.' && !quoted
    });
    (name, after.map_or("", |(_, after)| after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_hold_anything() {
        let address = r#"module.a["x.module.y\"].\\"].module.b[0].dns_record.www["k.k"]"#;
        let expected = Address {
            modules: vec!["a", "b"],
            resource_type: "dns_record",
            name: "www",
            key: r#"["k.k"]"#,
        };
        assert_eq!(Address::parse(address), expected);
        assert_eq!(Address::parse("dns_zone.module").name, "module");
    }
}
