# A rule can send to another region only through a bus. So every account and region forwards to one bus.

locals {
  event_bus_arn  = local.is_daemon_account ? aws_cloudwatch_event_bus.events[0].arn : var.forward_to.event_bus_arn
  route53_region = lookup({ aws-cn = "cn-northwest-1", aws-us-gov = "us-gov-west-1" }, local.partition, "us-east-1")

  # No rule filters by zone, since the event of a large change does not name its zone.
  rules = merge(
    { for region in setunion([local.route53_region], var.regions) : "changes-${region}" => {
      region  = region
      pattern = jsonencode({ source = ["aws.route53", "aws.acm"] })
    } },
    { for region in toset(values(var.state_buckets)) : "states-${region}" => {
      region = region
      pattern = jsonencode({
        source      = ["aws.s3"]
        detail-type = ["Object Created", "Object Deleted"]
        detail      = { bucket = { name = [for bucket, own in var.state_buckets : bucket if own == region] } }
      })
    } },
  )
}

resource "aws_iam_role" "forwarder" {
  name = "${var.name}-forwarder"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "events.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "forwarder" {
  name = "put-events"
  role = aws_iam_role.forwarder.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "events:PutEvents", Resource = local.event_bus_arn }]
  })
}

resource "aws_cloudwatch_event_rule" "forward" {
  for_each      = local.rules
  region        = each.value.region
  name          = "${var.name}-${each.key}"
  event_pattern = each.value.pattern
}

resource "aws_cloudwatch_event_target" "forward" {
  for_each = local.rules
  region   = each.value.region
  rule     = aws_cloudwatch_event_rule.forward[each.key].name
  arn      = local.event_bus_arn
  role_arn = aws_iam_role.forwarder.arn
}
