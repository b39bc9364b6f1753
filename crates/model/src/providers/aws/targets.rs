//! The resources behind AWS's host names that AWS can prove to be gone.

use crate::{CloudTarget, DnsName, Listable};

pub fn target(record: &DnsName, host: &DnsName) -> Option<CloudTarget> {
    let listed = |of, region: Option<&str>, labels: usize| {
        // Prefixes such as `dualstack.` lead to the same resource.
        let host = Vec::from_iter(host.self_and_ancestors())
            .into_iter()
            .nth_back(labels - 1)?;
        Some(CloudTarget::Listed {
            of,
            region: region.map(str::to_owned),
            host,
        })
    };
    let is_china = host.is_below("amazonaws.com.cn");
    let name = host
        .as_str()
        .strip_suffix(".cn")
        .filter(|_| is_china)
        .unwrap_or(host.as_str());
    match Vec::from_iter(name.split('.'))[..] {
        [_, "cloudfront", "net" | "cn"] => listed(Listable::Distributions, None, 3),
        [.., _, region, "elb", "amazonaws", "com"] | [.., _, "elb", region, "amazonaws", "com"]
            if is_region(region) =>
        {
            listed(
                Listable::LoadBalancers,
                Some(region),
                5 + usize::from(is_china),
            )
        }
        [.., "s3-website", region, "amazonaws", "com"] => bucket(record, region),
        [.., last, "amazonaws", "com"] => bucket(record, last.strip_prefix("s3-website-")?),
        _ => None,
    }
}

/// S3 picks the bucket by the `Host` header, which is the record's name. Each partition has its own
/// bucket names, and only those of the commercial one are checked.
fn bucket(record: &DnsName, region: &str) -> Option<CloudTarget> {
    let name = record.as_str();
    let is_valid = name.len() <= 63
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
    let is_commercial =
        is_region(region) && region.split('-').count() == 3 && !region.starts_with("cn-");
    (is_valid && is_commercial).then(|| CloudTarget::Bucket(name.to_owned()))
}

/// Whether it looks like `eu-west-1`. A region becomes part of the host name of a signed request.
pub fn is_region(text: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    text.rsplit_once('-').is_some_and(|(words, number)| {
        number.parse::<u8>().is_ok() && words.contains('-') && words.split('-').all(is_word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_recognised_by_its_host_name() {
        let describe = |record: &str, host: &str| match target(
            &record.parse().unwrap(),
            &host.parse().unwrap(),
        ) {
            Some(CloudTarget::Bucket(name)) => name,
            Some(CloudTarget::Listed { region, host, .. }) => {
                format!("{host} in {}", region.unwrap_or_default())
            }
            None => String::new(),
        };
        for (host, wanted) in [
            (
                "dualstack.Web-1.eu-west-1.elb.amazonaws.com.",
                "web-1.eu-west-1.elb.amazonaws.com in eu-west-1",
            ),
            (
                "eu-west-1a.net-1.elb.eu-west-1.amazonaws.com",
                "net-1.elb.eu-west-1.amazonaws.com in eu-west-1",
            ),
            (
                "web.cn-north-1.elb.amazonaws.com.cn",
                "web.cn-north-1.elb.amazonaws.com.cn in cn-north-1",
            ),
            ("d1.cloudfront.net", "d1.cloudfront.net in "),
            ("s3-website-us-east-1.amazonaws.com", "www.example.com"),
            (
                "other.s3-website.eu-central-1.amazonaws.com",
                "www.example.com",
            ),
            ("s3-website-us-gov-west-1.amazonaws.com", ""),
            ("s3-website.cn-north-1.amazonaws.com.cn", ""),
            ("web.elb.s3.amazonaws.com", ""),
        ] {
            assert_eq!(describe("www.example.com", host), wanted);
        }
        assert_eq!(
            describe("*.example.com", "s3-website-us-east-1.amazonaws.com"),
            ""
        );
    }
}
