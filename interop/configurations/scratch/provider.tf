# Each test writes its own resources beside this. The endpoint comes from AWS_ENDPOINT_URL.
provider "aws" {
  region                  = "us-east-1"
  skip_metadata_api_check = true
}
