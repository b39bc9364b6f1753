//! `--from -` reads standard input, so any backend works through `terraform state pull`.

use async_trait::async_trait;
use zonedrift_model::Lock;

use super::backend::{Backend, BackendType, Fetched};
use super::body::Body;
use super::error::Result;

pub const BACKEND_TYPE: BackendType = BackendType {
    schemes: &["stdin"],
    blocks: &[],
    settings: &[],
    url: |_| Ok("-".into()),
    connect: |_, _, _| Ok((Box::new(Stdin), String::new())),
};

struct Stdin;

#[async_trait]
impl Backend for Stdin {
    fn prefix(&self) -> String {
        "stdin".into()
    }

    fn workspace_key(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    async fn list(&self, _: &str, _: Option<usize>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn lock(&self, _: &str) -> Result<Option<Lock>> {
        Ok(None)
    }

    async fn fetch(&self, _: &str, _: Option<&str>) -> Result<Fetched> {
        Ok(Fetched::Body(Body {
            size: None,
            version: None,
            bytes: Box::new(std::io::stdin()),
        }))
    }
}
