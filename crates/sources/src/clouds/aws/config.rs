//! The `[aws]` table of the config, and the variables of the AWS provider.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use zonedrift_model::providers::aws::is_region;

use super::Identity;
use super::sqs::QueueUrl;
use crate::cloud::WriteCredentials;
use crate::config::{ConfigFile, WriteKeys, variable};

const QUEUE_VARIABLE: &str = "ZONEDRIFT_EVENTS_QUEUE_URL";

/// AWS accounts to read in addition to the account of the default credentials.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AwsTable {
    /// A role to assume in any account that a state names and that is not listed.
    role_name: Option<String>,
    /// The external id for every role that does not set its own.
    external_id: Option<String>,
    /// List every account of the organization, for `discover` and `check_targets`. It needs `role_name`.
    #[serde(default)]
    organization: bool,
    /// The regions to list, for `discover` and `check_targets`. Default: all that an account has enabled.
    regions: Option<BTreeSet<String>>,
    /// The URLs of SQS queues with events, which the default credentials may receive and delete.
    #[serde(default)]
    event_queues: Vec<String>,
    #[serde(default, rename = "account")]
    #[schemars(with = "Option<Vec<AccountTable>>")]
    accounts: Vec<Spanned<AccountTable>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AccountTable {
    /// The account id. Setting it saves a call to STS. With `role_name`, no other key is needed.
    id: Option<AccountId>,
    /// A profile from the AWS config files.
    profile: Option<String>,
    /// A role to assume, with the profile's credentials or else the default credentials.
    role_arn: Option<String>,
    /// The external id to pass when assuming the role.
    external_id: Option<String>,
}

/// A twelve-digit AWS account id.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct AccountId(pub String);

impl TryFrom<String> for AccountId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // The console shows it with hyphens.
        let digits = text.replace('-', "");
        if digits.len() == 12 && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            Ok(Self(digits))
        } else {
            Err("expected the twelve digits of an AWS account")
        }
    }
}

/// Which AWS credentials to use, and how fast to send requests.
#[derive(Clone, Debug, Default)]
pub struct AwsAccess {
    /// The configured accounts. The default credential chain is always available as well.
    pub accounts: Vec<Identity>,
    /// A role to assume in any other account that a state names, and in any that has only an id.
    pub role_name: Option<String>,
    pub external_id: Option<String>,
    pub lists_organization: bool,
    /// The regions to list, if the config limits them.
    pub regions: Option<BTreeSet<String>>,
    pub queues: BTreeSet<QueueUrl>,
    /// Requests per second for each account, if the config sets that.
    pub route53_rate: Option<NonZeroU32>,
    /// The URL of a simulated AWS. When it is set, no settings are read from the environment.
    pub simulated_at: Option<String>,
}

impl AwsAccess {
    /// `role_name` comes from the command line and overrides the one in the table.
    pub fn new(
        table: &AwsTable,
        role_name: Option<&str>,
        route53_rate: Option<NonZeroU32>,
        document: &impl ConfigFile,
    ) -> anyhow::Result<Self> {
        let AwsTable {
            external_id,
            accounts,
            ..
        } = table;
        let role_name = role_name.or(table.role_name.as_deref()).map(str::to_owned);
        ensure!(
            role_name
                .as_ref()
                .is_none_or(|name| !name.starts_with("arn:")),
            "the role name is an ARN; give only what follows `role/`"
        );
        ensure!(
            !table.organization || role_name.is_some(),
            "`aws.organization` needs `aws.role_name`, the role to assume in each account"
        );
        if let Some(region) = table
            .regions
            .iter()
            .flatten()
            .find(|region| !is_region(region))
        {
            bail!("`aws.regions` has {region:?}, which is not a region such as eu-west-1");
        }
        let accounts = document.each(accounts, |account, _| {
            let id = account.id.as_ref().map(|id| id.0.clone());
            let role_arn = account.role_arn.clone();
            ensure!(
                role_arn.is_some()
                    || account.profile.is_some()
                    || id.is_some() && role_name.is_some(),
                "an account needs a `profile`, a `role_arn`, or an `id` and `aws.role_name`"
            );
            if let Some(role_arn) = &role_arn {
                let owner = account_of_role(role_arn)?;
                ensure!(
                    id.as_ref().is_none_or(|id| id == owner),
                    "`role_arn` is not in the account `id`"
                );
            }
            let external_id = account.external_id.clone().or_else(|| external_id.clone());
            Ok(Identity {
                id,
                profile: account.profile.clone(),
                role_arn,
                external_id,
                ..Identity::default()
            })
        })?;
        let queue = |(url, setting): (String, &str)| {
            QueueUrl::parse(&url).with_context(|| format!("{setting} must be a queue's URL, such as https://sqs.us-east-1.amazonaws.com/111122223333/zonedrift"))
        };
        let queues = table
            .event_queues
            .iter()
            .map(|url| (url.clone(), "each of `aws.event_queues`"));
        let queues = queues.chain(variable(QUEUE_VARIABLE).map(|url| (url, QUEUE_VARIABLE)));
        Ok(Self {
            queues: queues.map(queue).collect::<anyhow::Result<_>>()?,
            route53_rate,
            accounts,
            role_name,
            external_id: external_id.clone(),
            simulated_at: None,
            lists_organization: table.organization,
            regions: table.regions.clone(),
        })
    }

    pub fn simulate_at(&mut self, url: &str) {
        self.simulated_at = Some(url.to_owned());
        self.queues.clear();
    }
}

/// Validates the AWS keys of a `[[reconcile.zone]]` table.
pub fn write_credentials(keys: &WriteKeys<'_>) -> anyhow::Result<WriteCredentials> {
    ensure!(
        keys.role_arn.is_some() || keys.profile.is_some(),
        "a Route 53 zone needs a `role_arn` or a `profile`, to write with"
    );
    keys.role_arn.map(account_of_role).transpose()?;
    Ok(WriteCredentials {
        role_arn: keys.role_arn.map(str::to_owned),
        profile: keys.profile.map(str::to_owned),
        external_id: keys.external_id.map(str::to_owned),
        ..WriteCredentials::default()
    })
}

/// The account id in a role's ARN.
pub fn account_of_role(arn: &str) -> anyhow::Result<&str> {
    match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, _] => Ok(account),
        _ => bail!("`role_arn` must look like arn:aws:iam::123456789012:role/NAME"),
    }
}

/// The AWS provider adds these variables to the `ignore_tags` of its block.
pub fn ignored_tags() -> Vec<String> {
    let listed = |name, suffix| {
        let list = variable(name).unwrap_or_default();
        let keys = list.split(',').map(str::trim).filter(|key| !key.is_empty());
        Vec::from_iter(keys.map(|key| format!("{key}{suffix}")))
    };
    [
        listed("TF_AWS_IGNORE_TAGS_KEYS", ""),
        listed("TF_AWS_IGNORE_TAGS_KEY_PREFIXES", "*"),
    ]
    .concat()
}
