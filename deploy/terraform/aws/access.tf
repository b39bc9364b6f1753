# What zonedrift may read. In its own account it does so as its own role, and elsewhere as a reader role.

data "aws_partition" "current" {}

locals {
  is_daemon_account = var.forward_to == null
  partition         = data.aws_partition.current.partition
  daemon_role_name  = reverse(split("/", var.daemon_role_arn))[0]
  reader_role_name  = "${var.name}-reader"

  policy_files = {
    for name in setunion(["read", "s3-states"], var.policies) :
    name => replace(file("${path.module}/../../policies/aws-${name}.json"), "arn:aws:", "arn:${local.partition}:")
  }
  policies = merge(
    { for name, policy in local.policy_files : name => policy if name != "s3-states" },
    { for bucket in keys(var.state_buckets) : "states-${bucket}" => replace(local.policy_files["s3-states"], "STATE_BUCKET", bucket) },
  )
}

resource "aws_iam_role" "reader" {
  count = local.is_daemon_account ? 0 : 1
  name  = local.reader_role_name
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = var.daemon_role_arn } }]
  })
}

resource "aws_iam_role_policy" "read" {
  for_each = local.policies
  name     = substr("${var.name}-${each.key}", 0, 128)
  role     = local.is_daemon_account ? local.daemon_role_name : aws_iam_role.reader[0].name
  policy   = each.value
}

resource "aws_iam_role_policy" "assume_readers" {
  count = local.is_daemon_account && length(var.other_accounts) > 0 ? 1 : 0
  name  = "${var.name}-assume-readers"
  role  = local.daemon_role_name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "sts:AssumeRole"
      Resource = [for id in var.other_accounts : "arn:${local.partition}:iam::${id}:role/${local.reader_role_name}"]
    }]
  })
}
