//! AWS's partitions, which share no credentials and no endpoints.

pub struct Partition {
    /// The name used in ARNs.
    pub name: &'static str,
    region_prefix: &'static str,
    /// The region in which global services such as Route 53 run and write their logs.
    pub global_region: &'static str,
    pub domain: &'static str,
    /// For endpoints that answer over IPv6 too.
    pub dual_stack_domain: &'static str,
}

const fn partition(
    name: &'static str,
    region_prefix: &'static str,
    global_region: &'static str,
    [domain, dual_stack_domain]: [&'static str; 2],
) -> Partition {
    Partition {
        name,
        region_prefix,
        global_region,
        domain,
        dual_stack_domain,
    }
}

const COMMERCIAL: Partition = partition("aws", "", "us-east-1", ["amazonaws.com", "api.aws"]);
const OTHERS: &[Partition] = &[
    partition(
        "aws-cn",
        "cn-",
        "cn-northwest-1",
        ["amazonaws.com.cn", "api.amazonwebservices.com.cn"],
    ),
    partition(
        "aws-eusc",
        "eusc-",
        "eusc-de-east-1",
        ["amazonaws.eu", "api.amazonwebservices.eu"],
    ),
    partition(
        "aws-iso",
        "us-iso-",
        "us-iso-east-1",
        ["c2s.ic.gov", "api.aws.ic.gov"],
    ),
    partition(
        "aws-iso-b",
        "us-isob-",
        "us-isob-east-1",
        ["sc2s.sgov.gov", "api.aws.scloud"],
    ),
    partition(
        "aws-iso-e",
        "eu-isoe-",
        "eu-isoe-west-1",
        ["cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"],
    ),
    partition(
        "aws-iso-f",
        "us-isof-",
        "us-isof-south-1",
        ["csp.hci.ic.gov", "api.aws.hci.ic.gov"],
    ),
    partition(
        "aws-us-gov",
        "us-gov-",
        "us-gov-west-1",
        ["amazonaws.com", "api.aws"],
    ),
];

impl Partition {
    pub fn of_region(region: &str) -> &'static Self {
        OTHERS
            .iter()
            .find(|each| region.starts_with(each.region_prefix))
            .unwrap_or(&COMMERCIAL)
    }

    pub fn of_config(config: &aws_config::SdkConfig) -> &'static Self {
        Self::of_region(config.region().map_or("", AsRef::as_ref))
    }

    pub fn of_arn(arn: &str) -> &'static Self {
        OTHERS
            .iter()
            .find(|each| arn.split(':').nth(1) == Some(each.name))
            .unwrap_or(&COMMERCIAL)
    }

    pub fn is_commercial(&self) -> bool {
        self.name == COMMERCIAL.name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_and_an_arn_each_give_their_partition() {
        for (region, name) in [
            ("eu-west-1", "aws"),
            ("cn-north-1", "aws-cn"),
            ("us-gov-east-1", "aws-us-gov"),
            ("us-iso-west-1", "aws-iso"),
            ("us-isob-east-1", "aws-iso-b"),
            ("eusc-de-east-1", "aws-eusc"),
        ] {
            assert_eq!(Partition::of_region(region).name, name);
            assert_eq!(
                Partition::of_arn(&format!("arn:{name}:iam::1:role/r")).name,
                name
            );
        }
    }
}
