# Values for EKS. The role trusts the cluster's OIDC provider for the subject
# system:serviceaccount:NAMESPACE:zonedrift. deploy/policies/ has its permissions.
serviceAccount:
  name: zonedrift
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/zonedrift-reader
