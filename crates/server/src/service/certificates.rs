//! The watched certificates.

use serde::Deserialize;
use utoipa::IntoParams;
use zonedrift_model::overview::{CertificateOverview, Health};

use super::list::{Cursor, Limit, List, position_in};
use super::{Problem, Service};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CertificateParams {
    pub health: Option<Health>,
    pub cursor: Option<Cursor>,
    pub limit: Limit,
}

impl Service {
    /// Those that expire next come first.
    pub async fn certificates(
        &self,
        params: &CertificateParams,
    ) -> Result<List<CertificateOverview>, Problem> {
        let after = position_in("certificates", &params.cursor)?;
        self.list_named(
            "certificates",
            self.store()?
                .certificates(params.health, after, params.limit.0),
        )
        .await
    }

    pub async fn certificate(&self, id: &str) -> Result<CertificateOverview, Problem> {
        let certificate = self.store()?.certificate(id).await?;
        certificate.ok_or_else(|| Problem::not_found("No certificate with this id is watched."))
    }
}
