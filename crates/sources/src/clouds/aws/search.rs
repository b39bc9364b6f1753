//! Which account to ask for a part, and when its "not found" can be trusted.
//!
//! Route 53 answers "no such zone" or "access denied" for another account's zone, and its ARNs
//! contain no account id. So "not found" proves deletion only if it comes from the owning account.

use std::collections::BTreeSet;
use std::sync::Arc;

use zonedrift_model::providers::aws;
use zonedrift_model::{Content, Memo, ObjectId, Part, Placement, Wanted, ZoneId};

use super::{Account, Aws, Identity, Partition};
use crate::failure::Failure;

const SET_ACCOUNT_ADVICE: &str = "set `aws_account` for the state";

impl Aws {
    pub(crate) async fn find(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure> {
        Ok(self.search(wanted, memo).await?.0)
    }

    /// The account whose credentials can read the zone.
    pub(crate) async fn account_of(
        &self,
        zone: &ZoneId,
        placement: &Placement,
    ) -> Result<Arc<Account>, Failure> {
        let wanted = Wanted {
            part: Part::Object(ObjectId::Zone(zone.clone())),
            placement: placement.clone(),
        };
        Ok(self.search(&wanted, &mut Memo::default()).await?.1)
    }

    async fn search(
        &self,
        wanted: &Wanted,
        memo: &mut Memo,
    ) -> Result<(Content, Arc<Account>), Failure> {
        let object = match &wanted.part {
            Part::Records(zone) | Part::Signing(zone) => zone.to_string(),
            Part::Object(id) | Part::Tags(id) => id.to_string(),
            _ => String::new(),
        };
        let owners = match (memo.homes.get(&object), &wanted.placement) {
            (Some(home), _) => BTreeSet::from([home.clone()]),
            (None, Placement::Accounts(accounts)) => accounts.clone(),
            (None, _) => BTreeSet::new(),
        };
        let mut failures = Vec::new();
        for account in self.candidates(&owners).await {
            match read_as_owner(&account, &wanted.part, &owners).await {
                Ok(content) => {
                    if !matches!(wanted.part, Part::Tags(_))
                        && let Some(id) =
                            account.cached_id().await.filter(|id| !owners.contains(id))
                    {
                        memo.homes.insert(object, id);
                    }
                    return Ok((content, account));
                }
                Err(failure) => failures.push((account, failure)),
            }
        }
        Err(match &wanted.placement {
            _ if !owners.is_empty() => failure_with_owners(&owners, failures).await,
            placement => self.failure_without_owner(placement, failures).await,
        })
    }

    /// The configured accounts, and then that of the default credentials.
    pub(super) async fn all_accounts(&self) -> Vec<Arc<Account>> {
        let mut identities = self.access.accounts.clone();
        for identity in &mut identities {
            if let Identity {
                id: Some(id),
                profile: None,
                role_arn: None,
                ..
            } = identity
            {
                identity.role_arn = self.role_arn_in(id).await;
            }
        }
        if !identities.contains(&Identity::default()) {
            identities.push(Identity::default());
        }
        identities
            .iter()
            .map(|identity| self.account(identity))
            .collect()
    }

    /// The accounts to try: the owners if there are credentials for all of them, otherwise every
    /// account.
    async fn candidates(&self, owners: &BTreeSet<String>) -> Vec<Arc<Account>> {
        let all_accounts = self.all_accounts().await;
        let mut chosen = Vec::new();
        for owner in owners {
            chosen.extend(self.credentials_for(owner, &all_accounts).await);
        }
        if owners.is_empty() || chosen.len() < owners.len() {
            all_accounts
        } else {
            chosen
        }
    }

    pub(super) async fn credentials_for(
        &self,
        owner: &str,
        among: &[Arc<Account>],
    ) -> Option<Arc<Account>> {
        for account in among {
            if account.cached_id().await.as_deref() == Some(owner) {
                return Some(account.clone());
            }
        }
        Some(self.account(&Identity {
            role_arn: Some(self.role_arn_in(owner).await?),
            external_id: self.access.external_id.clone(),
            ..Identity::default()
        }))
    }

    /// The ARN of `role_name` in an account, using the partition of the default credentials.
    async fn role_arn_in(&self, account: &str) -> Option<String> {
        let role_name = self.access.role_name.as_ref()?;
        let default_account = self.account(&Identity::default());
        let partition = Partition::of_config(default_account.config().await).name;
        Some(format!("arn:{partition}:iam::{account}:role/{role_name}"))
    }

    /// Combines the failures of all accounts, when it is not known which one owns the part.
    async fn failure_without_owner(
        &self,
        placement: &Placement,
        mut failures: Vec<(Arc<Account>, Failure)>,
    ) -> Failure {
        // A user who lists accounts in the config may have no default credentials, which is not an
        // error.
        failures.retain(|(account, failure)| {
            let unlisted =
                !self.access.accounts.is_empty() && account.identity == Identity::default();
            !(unlisted && matches!(failure, Failure::Credentials(_)))
        });
        if let Some((_, failure)) = failures
            .iter()
            .find(|(_, each)| !matches!(each, Failure::NotFound))
        {
            return failure.clone();
        }
        let Placement::Unstated { neighbours } = placement else {
            return Failure::Refused(format!(
                "not found, but the state uses several AWS providers and does not say which account this is in; {SET_ACCOUNT_ADVICE}"
            ));
        };
        for neighbour in neighbours {
            let zone = Part::Object(ObjectId::Zone(aws::zone_id(neighbour)));
            for (account, _) in &failures {
                // The wrong account would answer "not found" for the state's other zones too.
                match account.read(&zone).await {
                    Ok(_) | Err(Failure::Refused(_)) => return Failure::NotFound,
                    Err(_) => {}
                }
            }
        }
        if neighbours.is_empty() {
            Failure::NotFound
        } else {
            Failure::Refused(format!(
                "not found, nor are the state's other zones, so the credentials may be for the wrong account; if they are right, {SET_ACCOUNT_ADVICE}"
            ))
        }
    }
}

/// Route 53 may return an empty tag list, not an error, for another account's object. So an empty
/// list is accepted only from the known owner, or from an account that can read the object itself.
async fn read_as_owner(
    account: &Account,
    part: &Part,
    owners: &BTreeSet<String>,
) -> Result<Content, Failure> {
    let content = account.read(part).await?;
    if let (Part::Tags(id), Content::Tags(tags)) = (part, &content)
        && tags.is_empty()
        && !(owners.len() == 1
            && account
                .cached_id()
                .await
                .is_some_and(|id| owners.contains(&id)))
    {
        account.read(&Part::Object(id.clone())).await?;
    }
    Ok(content)
}

/// Combines the failures when the possible owners are known. "Not found" must come from all of
/// them.
async fn failure_with_owners(
    owners: &BTreeSet<String>,
    failures: Vec<(Arc<Account>, Failure)>,
) -> Failure {
    let mut unconfirmed_owners = owners.clone();
    let mut tried_accounts = Vec::new();
    let mut first_error = None;
    for (account, failure) in failures {
        let id = match failure {
            Failure::NotFound => account.id().await.map_err(|cause| {
                Failure::Refused(format!(
                    "not found, but the credentials' account could not be checked: {cause}"
                ))
            }),
            _ => account.cached_id().await.ok_or_else(|| failure.clone()),
        };
        match (id, failure) {
            (Ok(id), Failure::NotFound) if owners.contains(&id) => {
                unconfirmed_owners.remove(&id);
            }
            (Ok(id), failure) if owners.contains(&id) => return failure,
            (Ok(id), _) => tried_accounts.push(id),
            (Err(cause), _) => {
                first_error.get_or_insert(cause);
            }
        }
    }
    match (unconfirmed_owners.first(), first_error) {
        (None, _) => Failure::NotFound,
        (Some(_), Some(cause)) if tried_accounts.is_empty() => cause,
        (Some(owner), first_error) => Failure::Refused(format!(
            "cannot be read from account {}, since the state was applied to account {owner}; use credentials for that one, pass --role-name, or add it under [[aws.account]]{}",
            tried_accounts.join(", "),
            first_error.map_or(String::new(), |cause| format!(" ({cause})")),
        )),
    }
}
