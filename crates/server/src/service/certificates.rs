//! The watched certificates.

use serde::Deserialize;
use utoipa::IntoParams;
use zonedrift_model::overview::{CertificateOverview, Health};
use zonedrift_model::{FindingId, Label};

use super::list::{Cursor, Limit, List, position_in};
use super::{Problem, ScopedService};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CertificateParams {
    pub health: Option<Health>,
    /// A label of a state, as `KEY=VALUE`.
    #[param(inline)]
    pub label: Vec<Label>,

    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

impl ScopedService {
    /// Those that expire next come first.
    pub async fn certificates(
        &self,
        params: &CertificateParams,
    ) -> Result<List<CertificateOverview>, Problem> {
        let after = position_in("certificates", &params.cursor)?;
        let labels = self.labels().narrowed_by(&params.label);
        let page = self
            .store()?
            .certificates(&labels, params.health, after, params.limit.0);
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
