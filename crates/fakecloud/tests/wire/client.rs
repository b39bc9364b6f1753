//! A plain HTTP client for a fake cloud.

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use zonedrift_fakecloud::FakeCloud;

pub struct Harness {
    pub cloud: FakeCloud,
    pub http: Client,
    /// What AWS requests are signed with.
    pub access_key: String,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Harness {
    pub async fn start(estate: Value) -> Self {
        let cloud = FakeCloud::start(serde_json::from_value(estate).unwrap())
            .await
            .unwrap();
        Self {
            cloud,
            http: Client::builder().no_proxy().build().unwrap(),
            access_key: "test".into(),
        }
    }

    /// A request signed for `scope`, which is `region/service`.
    pub fn aws(&self, scope: &str, method: Method, path: &str) -> RequestBuilder {
        let key = &self.access_key;
        let signature = format!("AWS4-HMAC-SHA256 Credential={key}/20300101/{scope}/aws4_request");
        let url = format!("{}/{path}", self.cloud.url());
        self.http
            .request(method, url)
            .header("authorization", signature)
    }

    pub fn route53(&self, path: &str) -> RequestBuilder {
        self.aws(
            "us-east-1/route53",
            Method::GET,
            &format!("2013-04-01/{path}"),
        )
    }

    pub fn sts(&self, action: &str) -> RequestBuilder {
        self.aws("us-east-1/sts", Method::POST, "")
            .body(format!("Action={action}&Version=2011-06-15"))
    }

    pub fn acm(&self, region: &str, operation: &str, arn: &str) -> RequestBuilder {
        self.aws(&format!("{region}/acm"), Method::POST, "")
            .header("x-amz-target", format!("CertificateManager.{operation}"))
            .json(&json!({"CertificateArn": arn}))
    }

    pub fn google(&self, path: &str) -> RequestBuilder {
        self.http
            .get(format!("{}/{path}", self.cloud.url()))
            .bearer_auth("test")
    }

    pub fn s3(&self, method: Method, path: &str) -> RequestBuilder {
        self.aws("us-east-1/s3", method, path)
    }
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Reply {
        status,
        headers,
        body: response.text().await.unwrap(),
    }
}

impl Reply {
    /// The content of every XML element of this name.
    pub fn elements(&self, name: &str) -> Vec<&str> {
        let (open, close) = (format!("<{name}>"), format!("</{name}>"));
        self.body
            .split(&open)
            .skip(1)
            .map(|rest| rest.split_once(&close).unwrap().0)
            .collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// The status and the service's error code.
    pub fn error(&self) -> (u16, String) {
        let json: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let code = json["__type"]
            .as_str()
            .or(json["error"]["errors"][0]["reason"].as_str());
        (
            self.status,
            code.map_or_else(|| self.elements("Code").concat(), str::to_owned),
        )
    }

    #[track_caller]
    pub fn assert_error(&self, status: u16, code: &str) {
        assert_eq!(self.error(), (status, code.to_owned()), "{}", self.body);
    }
}
