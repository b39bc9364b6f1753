//! The watched certificates.

use serde::Deserialize;
use utoipa::IntoParams;
use zonedrift_model::overview::{CertificateOverview, Health};
use zonedrift_model::{DnsName, FindingId, Label, Search, Time};
use zonedrift_store::CertificateFilter;

use super::list::{Cursor, Limit, List, position_in};
use super::{Problem, ScopedService};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CertificateParams {
    pub health: Option<Health>,
    /// One whose expiry is not known does not pass.
    #[param(inline)]
    pub expires_before: Option<Time>,
    /// One whose cloud does not report its use passes neither value.
    pub in_use: Option<bool>,
    /// Whether some state declares it.
    pub managed: Option<bool>,
    /// A name that it is valid for, itself or by a wildcard.
    pub name: Option<String>,
    /// Text in its domains or its id, in any case.
    pub q: Option<String>,
    /// A label of a state, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,

    pub cursor: Option<Cursor>,
    pub limit: Option<Limit>,
}

impl ScopedService {
    /// Those that expire next come first.
    pub async fn certificates(
        &self,
        params: &CertificateParams,
    ) -> Result<List<CertificateOverview>, Problem> {
        let after = position_in("certificates", &params.cursor)?;
        let filter = CertificateFilter {
            labels: self.labels().narrowed_by(&params.label),
            health: params.health,
            expires_before: params.expires_before.map(|time| time.0),
            in_use: params.in_use,
            managed: params.managed,
            // No certificate is valid for the root.
            covering: params
                .name
                .as_deref()
                .map(|name| Search::name(name).unwrap_or_else(DnsName::root)),
            search: params.q.as_deref().map(Search::new),
        };
        let page = self
            .store()?
            .certificates(&filter, after, params.limit.unwrap_or_default().0);
        let mut list = self.list_named("certificates", page).await?;
        self.hide_other_owners(&mut list.items).await?;
        Ok(list)
    }

    pub async fn certificate(&self, id: &str) -> Result<CertificateOverview, Problem> {
        let certificate = self.store()?.certificate(id, self.labels()).await?;
        let mut certificate = certificate
            .ok_or_else(|| Problem::not_found("No certificate with this id is watched."))?;
        self.hide_other_owners(std::slice::from_mut(&mut certificate))
            .await?;
        Ok(certificate)
    }

    /// The certificate that a pending or open finding is about, if it is about one.
    pub async fn certificate_with(
        &self,
        finding: &FindingId,
    ) -> Result<Option<CertificateOverview>, Problem> {
        let Some(id) = self.store()?.certificate_with(finding).await? else {
            return Ok(None);
        };
        Ok(self.store()?.certificate(&id, self.labels()).await?)
    }

    async fn hide_other_owners(
        &self,
        certificates: &mut [CertificateOverview],
    ) -> Result<(), Problem> {
        let states = self.visible_states().await?;
        for certificate in certificates {
            certificate
                .owners
                .retain(|owner| states.contains(&owner.state));
        }
        Ok(())
    }
}
