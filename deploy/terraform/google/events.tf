# Cloud DNS audit entries and writes to states, in one subscription.

resource "google_pubsub_topic" "events" {
  project = var.project
  name    = "${var.name}-events"
}

# Events hold the values of records, and polls find whatever an expired one was about.
resource "google_pubsub_subscription" "events" {
  project                    = var.project
  name                       = "${var.name}-events"
  topic                      = google_pubsub_topic.events.id
  ack_deadline_seconds       = 30
  message_retention_duration = "86400s"

  # Otherwise it is deleted after a month without use.
  expiration_policy {
    ttl = ""
  }
}

resource "google_pubsub_subscription_iam_member" "daemon" {
  project      = var.project
  subscription = google_pubsub_subscription.events.name
  role         = "roles/pubsub.subscriber"
  member       = var.daemon_member
}

resource "google_logging_project_sink" "dns" {
  for_each               = var.watched_projects
  project                = each.key
  name                   = "${var.name}-dns"
  destination            = "pubsub.googleapis.com/${google_pubsub_topic.events.id}"
  filter                 = "protoPayload.serviceName=\"dns.googleapis.com\" AND log_id(\"cloudaudit.googleapis.com/activity\")"
  unique_writer_identity = true
}

resource "google_pubsub_topic_iam_member" "sinks" {
  for_each = var.watched_projects
  project  = var.project
  topic    = google_pubsub_topic.events.name
  role     = "roles/pubsub.publisher"
  member   = google_logging_project_sink.dns[each.key].writer_identity
}

data "google_storage_project_service_account" "storage" {
  for_each = toset(values(var.state_buckets))
  project  = each.key
}

resource "google_pubsub_topic_iam_member" "storage" {
  for_each = data.google_storage_project_service_account.storage
  project  = var.project
  topic    = google_pubsub_topic.events.name
  role     = "roles/pubsub.publisher"
  member   = each.value.member
}

resource "google_storage_notification" "states" {
  for_each       = var.state_buckets
  bucket         = each.key
  topic          = google_pubsub_topic.events.id
  event_types    = ["OBJECT_FINALIZE", "OBJECT_DELETE", "OBJECT_ARCHIVE"]
  payload_format = "NONE"

  depends_on = [google_pubsub_topic_iam_member.storage]
}

output "subscription" {
  description = "For `google.event_subscriptions`."
  value       = google_pubsub_subscription.events.id
}
