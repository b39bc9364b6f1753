# What zonedrift may read.

resource "google_project_iam_custom_role" "reader" {
  for_each = var.watched_projects
  project  = each.key
  role_id  = "${replace(var.name, "-", "_")}_reader"
  title    = "${var.name} reader"
  permissions = toset(flatten([
    for name in setunion(["read"], var.policies) :
    jsondecode(file("${path.module}/../../policies/google-${name}.json")).includedPermissions
  ]))
}

resource "google_project_iam_member" "reader" {
  for_each = var.watched_projects
  project  = each.key
  role     = google_project_iam_custom_role.reader[each.key].name
  member   = var.daemon_member
}

resource "google_storage_bucket_iam_member" "states" {
  for_each = var.state_buckets
  bucket   = each.key
  role     = "roles/storage.objectViewer"
  member   = var.daemon_member
}
