use crate::DnsName;

/// An Elastic Load Balancer, recognized by the format of its host name.
pub enum LoadBalancer {
    ClassicOrApplication { region: String },
    Network,
}

impl LoadBalancer {
    /// Normalizes `host` itself, so that the alias rules work even if the name rules are disabled.
    pub fn named(host: &str) -> Option<Self> {
        let name: DnsName = host.parse().ok()?;
        let name = name.as_str().strip_suffix(".cn").unwrap_or(name.as_str());
        let labels: Vec<&str> = name.strip_suffix(".amazonaws.com")?.split('.').collect();
        match labels[..] {
            [.., _, region, "elb"] => Some(Self::ClassicOrApplication {
                region: region.to_owned(),
            }),
            [.., _, "elb", _] => Some(Self::Network),
            _ => None,
        }
    }
}
