# The bus and the queue, in the daemon's account only.

resource "aws_cloudwatch_event_bus" "events" {
  count = local.is_daemon_account ? 1 : 0
  name  = "${var.name}-events"
}

resource "aws_cloudwatch_event_bus_policy" "other_accounts" {
  count          = local.is_daemon_account && length(var.other_accounts) > 0 ? 1 : 0
  event_bus_name = aws_cloudwatch_event_bus.events[0].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "OtherAccounts"
      Effect    = "Allow"
      Action    = "events:PutEvents"
      Resource  = local.event_bus_arn
      Principal = { AWS = [for id in var.other_accounts : "arn:${local.partition}:iam::${id}:root"] }
      # The roles cannot be the principals, since they are created after this policy.
      Condition = { ArnLike = { "aws:PrincipalArn" = "arn:${local.partition}:iam::*:role/${var.name}-forwarder" } }
    }]
  })
}

resource "aws_cloudwatch_event_rule" "to_queue" {
  count          = local.is_daemon_account ? 1 : 0
  name           = "${var.name}-to-queue"
  event_bus_name = aws_cloudwatch_event_bus.events[0].name
  event_pattern  = jsonencode({ source = ["aws.route53", "aws.acm", "aws.s3"] })
}

resource "aws_cloudwatch_event_target" "queue" {
  count          = local.is_daemon_account ? 1 : 0
  rule           = aws_cloudwatch_event_rule.to_queue[0].name
  event_bus_name = aws_cloudwatch_event_bus.events[0].name
  arn            = aws_sqs_queue.events[0].arn
}

# Events hold the values of records, and polls find whatever an expired one was about.
resource "aws_sqs_queue" "events" {
  count                     = local.is_daemon_account ? 1 : 0
  name                      = "${var.name}-events"
  message_retention_seconds = 24 * 60 * 60
  sqs_managed_sse_enabled   = true
}

resource "aws_sqs_queue_policy" "events" {
  count     = local.is_daemon_account ? 1 : 0
  queue_url = aws_sqs_queue.events[0].url
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.events[0].arn
      Principal = { Service = "events.amazonaws.com" }
      Condition = { ArnEquals = { "aws:SourceArn" = aws_cloudwatch_event_rule.to_queue[0].arn } }
    }]
  })
}

resource "aws_iam_role_policy" "receive" {
  count = local.is_daemon_account ? 1 : 0
  name  = "${var.name}-receive-events"
  role  = local.daemon_role_name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sqs:DeleteMessage", "sqs:ReceiveMessage"], Resource = aws_sqs_queue.events[0].arn }]
  })
}
