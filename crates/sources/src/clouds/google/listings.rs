//! Lists the zones and certificates of a project.

use futures_util::TryFutureExt;
use google_cloud_dns_v1::model::ManagedZone;
use zonedrift_model::providers::google::{
    ComputeCertificateId, LocatedName, ManagerCertificateId, zone_id,
};
use zonedrift_model::{CloudListing, Listable, Listed, ListedObject, ObjectId};

use super::error::API_IS_OFF;
use super::{Google, Project};
use crate::Failure;
use crate::listing::{all_pages, objects};

/// How the names of the certificates that GKE creates start.
const GKE_CERTIFICATE_PREFIXES: [&str; 4] = ["gkegw", "k8s-ssl-", "k8s2-cr-", "mcrt-"];

impl Google {
    pub(super) async fn list(&self, listing: &CloudListing) -> Result<Listed, Failure> {
        let Some(project) = listing.account.as_deref().map(|id| self.project(id)) else {
            let projects = self
                .access
                .projects
                .keys()
                .chain(&self.access.listed_projects);
            return Ok(Listed::Names(projects.cloned().collect()));
        };
        let listed = match listing.of {
            Listable::Zones => project.zones().await,
            Listable::Certificates => project.manager_certificates().await,
            Listable::SslCertificates => project.compute_certificates().await,
            _ => Err(Failure::unsupported_part()),
        };
        match listed {
            Err(Failure::Refused(cause)) if cause.starts_with(API_IS_OFF) => {
                Ok(Listed::ServiceOff(cause))
            }
            listed => listed.map(objects),
        }
    }
}

impl Project<'_> {
    async fn zones(&self) -> Result<Vec<ListedObject>, Failure> {
        let first = &self.clients().await?.zones.list().set_project(self.id);
        all_pages(|token| async move {
            let request = first.clone().set_or_clear_page_token(token);
            let page = self
                .pacer
                .call(|| {
                    request
                        .clone()
                        .send()
                        .map_err(self.classify("dns.managedZones.list"))
                })
                .await?;
            let zones = page.managed_zones.iter().filter_map(|zone| {
                Some(ListedObject {
                    id: ObjectId::Zone(zone_id(self.id, zone.name.as_ref()?)),
                    owned_by_service: belongs_to_a_service(zone),
                })
            });
            Ok((zones.collect(), page.next_page_token))
        })
        .await
    }

    /// Global and regional ones.
    async fn compute_certificates(&self) -> Result<Vec<ListedObject>, Failure> {
        let first = &self
            .clients()
            .await?
            .ssl_certificates
            .aggregated_list()
            .set_project(self.id);
        all_pages(|token| async move {
            let request = first.clone().set_or_clear_page_token(token);
            let page = self
                .pacer
                .call(|| {
                    request
                        .clone()
                        .send()
                        .map_err(self.classify("compute.sslCertificates.list"))
                })
                .await?;
            ensure_reached(&page.unreachables)?;
            let mut listed = Vec::new();
            for (scope, list) in &page.items {
                for name in list
                    .ssl_certificates
                    .iter()
                    .filter_map(|each| each.name.clone())
                {
                    let owned_by_service = GKE_CERTIFICATE_PREFIXES
                        .iter()
                        .any(|prefix| name.starts_with(prefix));
                    let id = ComputeCertificateId {
                        project: self.id.to_owned(),
                        name,
                        region: scope.strip_prefix("regions/").map(str::to_owned),
                    };
                    listed.push(ListedObject {
                        id: ObjectId::ComputeCertificate(id),
                        owned_by_service,
                    });
                }
            }
            Ok((listed, page.next_page_token))
        })
        .await
    }

    async fn manager_certificates(&self) -> Result<Vec<ListedObject>, Failure> {
        let client = &self.clients().await?.certificate_manager;
        let first = &client
            .list_certificates()
            .set_parent(format!("projects/{}/locations/-", self.id));
        all_pages(|token| async move {
            let request = first.clone().set_page_token(token.unwrap_or_default());
            let page = self
                .pacer
                .call(|| {
                    request
                        .clone()
                        .send()
                        .map_err(self.classify("certificatemanager.certs.list"))
                })
                .await?;
            ensure_reached(&page.unreachable)?;
            let listed = page.certificates.iter().map(|certificate| {
                match Vec::from_iter(certificate.name.split('/'))[..] {
                    // The answer may give the project's number, where a state has its id.
                    ["projects", _, "locations", location, "certificates", name] => {
                        let name = LocatedName {
                            project: self.id.to_owned(),
                            location: location.to_owned(),
                            name: name.to_owned(),
                        };
                        Ok(ListedObject {
                            id: ObjectId::ManagerCertificate(ManagerCertificateId(name)),
                            owned_by_service: false,
                        })
                    }
                    _ => Err(Failure::malformed("a certificate has no full name")),
                }
            });
            Ok((
                listed.collect::<Result<_, _>>()?,
                Some(page.next_page_token),
            ))
        })
        .await
    }
}

/// Service Directory and GKE keep zones of their own.
fn belongs_to_a_service(zone: &ManagedZone) -> bool {
    let description = zone.description.as_deref().unwrap_or_default();
    zone.service_directory_config.is_some()
        || description.starts_with("Private zone for GKE cluster")
}

fn ensure_reached(unreachable: &[String]) -> Result<(), Failure> {
    unreachable.first().map_or(Ok(()), |place| {
        Err(Failure::Transient(format!(
            "Google could not reach {place:.80}, so the list is incomplete"
        )))
    })
}
