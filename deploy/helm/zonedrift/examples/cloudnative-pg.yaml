# A manifest, not values: apply it in the release's namespace, and set
# database.secretName=zonedrift-db-app, which the operator creates.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: zonedrift-db
spec:
  instances: 2
  storage:
    size: 10Gi
  bootstrap:
    initdb:
      database: zonedrift
      owner: zonedrift
