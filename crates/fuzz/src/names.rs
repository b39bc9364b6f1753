//! Checks the parsers of DNS names and Terraform addresses.

use zonedrift_model::{Address, DnsName, Escapes, Provider};

pub fn check(text: &str) {
    Address::parse(text).block();
    for provider in Provider::all() {
        let Ok(name) = DnsName::parse(text, provider.escapes()) else {
            continue;
        };
        assert!(
            name.as_str()
                .bytes()
                .all(|byte| byte.is_ascii_graphic() && !byte.is_ascii_uppercase())
        );
        assert!(
            name.self_and_ancestors()
                .all(|above| name.is_within(&above))
        );
        let canonical = format!("{}.", name.as_str());
        assert_eq!(
            DnsName::parse(&canonical, Escapes::Octal).as_ref(),
            Ok(&name)
        );
        for other in Provider::all() {
            let spelled = name.spelled_for(other);
            assert_eq!(
                DnsName::parse(&spelled, other.escapes()).as_ref(),
                Ok(&name),
                "{spelled}"
            );
        }
    }
}
