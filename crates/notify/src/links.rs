use zonedrift_model::FindingId;

/// Builds links to the dashboard, if its public URL is configured.
pub struct Links(pub Option<String>);

impl Links {
    pub fn to(&self, path: &str) -> Option<String> {
        self.0.as_ref().map(|base| format!("{base}{path}"))
    }

    pub fn finding(&self, id: &FindingId) -> Option<String> {
        self.to(&format!("/findings/{id}"))
    }
}
