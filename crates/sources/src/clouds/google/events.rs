//! Works out what to read from a Pub/Sub message: an audit log entry, or a Cloud Storage notification.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use zonedrift_model::{AuditEvent, CloudListing, Listable, Notice, Provider, SourceKind};

use super::audit_log;

/// `None` if the message is neither.
pub fn notices(message: &Value) -> Option<Vec<Notice>> {
    let attributes = &message["attributes"];
    if let Some((bucket, key)) = attributes["bucketId"]
        .as_str()
        .zip(attributes["objectId"].as_str())
    {
        return Some(Vec::from_iter(Notice::of_object("gs", bucket, key)));
    }
    let entry: Value =
        serde_json::from_slice(&BASE64_STANDARD.decode(message["data"].as_str()?).ok()?).ok()?;
    let method = entry["protoPayload"]["methodName"].as_str()?;
    let project = entry["resource"]["labels"]["project_id"]
        .as_str()
        .unwrap_or_default();
    Some(
        audit_log::event(project, &entry)
            .map(|event| of_call(method, project, event))
            .unwrap_or_default(),
    )
}

fn of_call(method: &str, project: &str, event: AuditEvent) -> Vec<Notice> {
    let written = |event| Notice::Records(Provider::Google, event);
    let listing = Notice::Source(
        CloudListing::new(Provider::Google, Some(project), None, Listable::Zones).source(),
    );
    match (&Vec::from_iter(method.split('.'))[..], &event.zone) {
        // A sink may also match reads, and ours would then cause more of them.
        ([.., "get" | "list"], _) => Vec::new(),
        (["dns", "changes" | "resourceRecordSets", _], None) => {
            vec![written(event), Notice::AnyOf(SourceKind::CloudDnsZone)]
        }
        (["dns", "changes" | "resourceRecordSets", _], Some(_)) => vec![written(event)],
        (["dns", "managedZones", "delete"], Some(_)) => vec![written(event), listing],
        (["dns", "managedZones", _], Some(zone)) => vec![Notice::Source(zone.source()), listing],
        _ => Vec::new(),
    }
}
