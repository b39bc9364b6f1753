//! Which AWS account a Route 53 resource lives in, given that its own ARN does not say.

use serde_json::{Value, json};

use crate::support::*;

const ONE: &str = "111111111111";
const TWO: &str = "222222222222";

fn queue(provider: &str, account: &str) -> Value {
    let instance = json!({ "attributes": { "arn": format!("arn:aws:sqs:eu-west-1:{account}:q") } });
    with(
        managed("aws_sqs_queue", "q", &[instance]),
        "provider",
        provider,
    )
}

/// The accounts of a record that the provider `dns` made, and whether they are a guess.
fn placed(instance: Value, others: &[Value]) -> (Vec<String>, bool) {
    let own = with(records(&[instance]), "provider", "dns");
    let resource = read(state_of(&[&[own], others].concat()))
        .resources
        .remove(0);
    (
        resource.metadata.accounts.to_vec(),
        resource.metadata.accounts_guessed,
    )
}

#[test]
fn an_instances_own_identity_prevails() {
    let identified = with(record(), "identity", json!({ "account_id": ONE }));
    assert_eq!(
        placed(identified, &[queue("dns", TWO), queue("dns", TWO)]),
        (vec![ONE.into()], false)
    );
}

#[test]
fn otherwise_it_is_the_most_common_account_of_the_same_provider() {
    let others = [
        queue("dns", ONE),
        queue("dns", TWO),
        queue("dns", ONE),
        queue("app", TWO),
    ];
    assert_eq!(placed(record(), &others), (vec![ONE.into()], false));
}

#[test]
fn the_accounts_of_other_providers_are_only_a_guess() {
    let others = [queue("app", ONE), queue("logs", TWO)];
    assert_eq!(
        placed(record(), &others),
        (vec![ONE.into(), TWO.into()], true)
    );
}

#[test]
fn of_the_data_sources_only_the_callers_identity_is_a_hint() {
    let data = with(queue("dns", ONE), "mode", "data");
    assert_eq!(
        placed(record(), std::slice::from_ref(&data)),
        (vec![], false)
    );
    let caller = with(data, "type", "aws_caller_identity");
    assert_eq!(placed(record(), &[caller]), (vec![ONE.into()], false));
}
