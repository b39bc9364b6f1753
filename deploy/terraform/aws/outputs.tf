output "queue_url" {
  description = "For ZONEDRIFT_EVENTS_QUEUE_URL. Null outside the daemon's account."
  value       = one(aws_sqs_queue.events[*].url)
}

output "role_name" {
  description = "For `aws.role_name`."
  value       = local.reader_role_name
}

output "forward_to" {
  description = "For the module in each other account."
  value       = { event_bus_arn = local.event_bus_arn }
}
