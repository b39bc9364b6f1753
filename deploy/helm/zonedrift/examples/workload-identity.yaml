# Values for GKE. The Google service account grants roles/iam.workloadIdentityUser to
# serviceAccount:PROJECT.svc.id.goog[NAMESPACE/zonedrift]. deploy/policies/ has its permissions.
serviceAccount:
  name: zonedrift
  annotations:
    iam.gke.io/gcp-service-account: zonedrift@example-prod.iam.gserviceaccount.com
nodeSelector:
  # Remove this on Autopilot, where every node has the metadata server.
  iam.gke.io/gke-metadata-server-enabled: "true"
