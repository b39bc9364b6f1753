//! Route 53's ARNs contain no account id, so it is inferred from the provider's other resources.

use crate::resources::resource_type::AccountHints;

pub const HINTS: AccountHints = AccountHints {
    attribute: "arn",
    data_source: "aws_caller_identity",
    parse,
};

fn parse(account_id: Option<&str>, arn: Option<&str>) -> Option<String> {
    let in_arn = arn.and_then(|arn| arn.split(':').nth(4));
    account_id
        .into_iter()
        .chain(in_arn)
        .find(|id| is_account_id(id))
        .map(str::to_owned)
}

fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}
