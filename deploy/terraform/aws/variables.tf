terraform {
  required_version = ">= 1.9"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

variable "daemon_role_arn" {
  description = "The role that zonedrift runs as. The module must be applied once in its account."
  type        = string
}

variable "forward_to" {
  description = "In any other account: the `forward_to` output of the module in the daemon's account."
  type        = object({ event_bus_arn = string })
  default     = null
}

variable "other_accounts" {
  description = "In the daemon's account: the ids of the accounts that it may read, and that may forward events."
  type        = set(string)
  default     = []
}

variable "regions" {
  description = "The regions that have certificates. The region of Route 53's events is always added."
  type        = set(string)
  default     = []
}

variable "state_buckets" {
  description = "The buckets in this account that hold states, each with its region. Turn on EventBridge for each."
  type        = map(string)
  default     = {}
}

variable "policies" {
  description = "Optional features to allow: attribution, discovery, organization and targets."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.policies, ["attribution", "discovery", "organization", "targets"])) == 0
    error_message = "The optional policies are attribution, discovery, organization and targets."
  }
}

variable "name" {
  description = "The start of every resource's name. Use the same in all accounts."
  type        = string
  default     = "zonedrift"
}
