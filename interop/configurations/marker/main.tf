# Something to apply that needs no provider, and so takes no time.
resource "terraform_data" "marker" {}
