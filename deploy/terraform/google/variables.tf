terraform {
  required_version = ">= 1.9"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = ">= 6.0"
    }
  }
}

variable "daemon_member" {
  description = "Who zonedrift runs as, such as serviceAccount:zonedrift@PROJECT.iam.gserviceaccount.com."
  type        = string
}

variable "project" {
  description = "The project of the topic and the subscription."
  type        = string
}

variable "watched_projects" {
  description = "The projects that have zones or certificates."
  type        = set(string)
}

variable "state_buckets" {
  description = "The buckets that hold states, each with its project."
  type        = map(string)
  default     = {}
}

variable "policies" {
  description = "Optional features to allow: attribution and discovery."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.policies, ["attribution", "discovery"])) == 0
    error_message = "The optional policies are attribution and discovery."
  }
}

variable "name" {
  description = "The start of every resource's name."
  type        = string
  default     = "zonedrift"
}
