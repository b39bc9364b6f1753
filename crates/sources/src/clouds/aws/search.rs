//! Which account to ask for a part, and when its "not found" can be trusted.
//!
//! Another account's zone is answered with "no such zone" or "access denied", and Route 53's ARNs
//! name no account. So absence counts only from the account that the part is known to be in.

use std::collections::BTreeSet;
use std::sync::Arc;

use zonedrift_model::providers::aws;
use zonedrift_model::{Content, Memo, ObjectId, Part, Placement, Wanted, ZoneId};

use super::{Account, Aws, Identity, Partition};
use crate::failure::Failure;

const PIN: &str = "set `aws_account` for the state";

impl Aws {
    pub(crate) async fn find(&self, wanted: &Wanted, memo: &mut Memo) -> Result<Content, Failure> {
        Ok(self.search(wanted, memo).await?.0)
    }

    /// The credentials to which a zone shows itself.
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
        let mut refusals = Vec::new();
        for account in self.candidates(&owners).await {
            match read_as_owner(&account, &wanted.part, &owners).await {
                Ok(content) => {
                    if !matches!(wanted.part, Part::Tags(_))
                        && let Some(id) =
                            account.likely_id().await.filter(|id| !owners.contains(id))
                    {
                        memo.homes.insert(object, id);
                    }
                    return Ok((content, account));
                }
                Err(failure) => refusals.push((account, failure)),
            }
        }
        Err(match &wanted.placement {
            _ if !owners.is_empty() => verdict_of_owners(&owners, refusals).await,
            placement => self.verdict_of_everyone(placement, refusals).await,
        })
    }

    /// The owners' credentials, if there are some for each of them, and otherwise all there are.
    async fn candidates(&self, owners: &BTreeSet<String>) -> Vec<Arc<Account>> {
        let mut identities = self.access.accounts.clone();
        for identity in &mut identities {
            if let Identity {
                id: Some(id),
                profile: None,
                role_arn: None,
                ..
            } = identity
            {
                identity.role_arn = self.usual_role_in(id).await;
            }
        }
        if !identities.contains(&Identity::default()) {
            identities.push(Identity::default());
        }
        let everyone: Vec<_> = identities
            .iter()
            .map(|identity| self.account(identity))
            .collect();
        let mut chosen = Vec::new();
        for owner in owners {
            chosen.extend(self.credentials_for(owner, &everyone).await);
        }
        if owners.is_empty() || chosen.len() < owners.len() {
            everyone
        } else {
            chosen
        }
    }

    async fn credentials_for(&self, owner: &str, among: &[Arc<Account>]) -> Option<Arc<Account>> {
        for account in among {
            if account.likely_id().await.as_deref() == Some(owner) {
                return Some(account.clone());
            }
        }
        Some(self.account(&Identity {
            role_arn: Some(self.usual_role_in(owner).await?),
            external_id: self.access.external_id.clone(),
            ..Identity::default()
        }))
    }

    /// The ARN of `role_name`, in the partition of the usual credentials.
    async fn usual_role_in(&self, account: &str) -> Option<String> {
        let role_name = self.access.role_name.as_ref()?;
        let usual = self.account(&Identity::default());
        let partition = Partition::of_config(usual.config().await).name;
        Some(format!("arn:{partition}:iam::{account}:role/{role_name}"))
    }

    async fn verdict_of_everyone(
        &self,
        placement: &Placement,
        mut refusals: Vec<(Arc<Account>, Failure)>,
    ) -> Failure {
        // Someone who lists their accounts need have no credentials besides.
        refusals.retain(|(account, failure)| {
            let unlisted =
                !self.access.accounts.is_empty() && account.identity == Identity::default();
            !(unlisted && matches!(failure, Failure::Credentials(_)))
        });
        if let Some((_, failure)) = refusals
            .iter()
            .find(|(_, each)| !matches!(each, Failure::NotFound))
        {
            return failure.clone();
        }
        let Placement::Unstated { neighbours } = placement else {
            return Failure::Refused(format!(
                "not found, but the state uses several AWS providers and does not say which account this is in; {PIN}"
            ));
        };
        for neighbour in neighbours {
            let zone = Part::Object(ObjectId::Zone(aws::zone_id(neighbour)));
            for (account, _) in &refusals {
                // The wrong account would be given the same answer for every zone.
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
                "not found, nor are the state's other zones, so the credentials may be for the wrong account; if they are right, {PIN}"
            ))
        }
    }
}

/// Route 53 may list no tags, and give no error, for what another account has. So an empty answer
/// counts only from an account that is known to have the object, or that can read the object itself.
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
                .likely_id()
                .await
                .is_some_and(|id| owners.contains(&id)))
    {
        account.read(&Part::Object(id.clone())).await?;
    }
    Ok(content)
}

async fn verdict_of_owners(
    owners: &BTreeSet<String>,
    refusals: Vec<(Arc<Account>, Failure)>,
) -> Failure {
    let (mut unheard, mut asked, mut obstacle) = (owners.clone(), Vec::new(), None);
    for (account, failure) in refusals {
        let id = match failure {
            Failure::NotFound => account.id().await.map_err(|cause| {
                Failure::Refused(format!(
                    "not found, but the credentials' account could not be checked: {cause}"
                ))
            }),
            _ => account.likely_id().await.ok_or_else(|| failure.clone()),
        };
        match (id, failure) {
            (Ok(id), Failure::NotFound) if owners.contains(&id) => {
                unheard.remove(&id);
            }
            (Ok(id), failure) if owners.contains(&id) => return failure,
            (Ok(id), _) => asked.push(id),
            (Err(cause), _) => {
                obstacle.get_or_insert(cause);
            }
        }
    }
    match (unheard.first(), obstacle) {
        (None, _) => Failure::NotFound,
        (Some(_), Some(cause)) if asked.is_empty() => cause,
        (Some(owner), obstacle) => Failure::Refused(format!(
            "cannot be seen from account {}, since the state was applied to account {owner}; use credentials for that one, pass --role-name, or add it under [[aws.account]]{}",
            asked.join(", "),
            obstacle.map_or(String::new(), |cause| format!(" ({cause})")),
        )),
    }
}
