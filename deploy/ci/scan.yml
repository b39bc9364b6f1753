# Copy to .github/workflows/, and set the repository variables that docs/deploying.md lists.
name: DNS drift

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

env:
  # For a partial backend, such as `-backend-config=prod.s3.tfbackend`.
  TF_CLI_ARGS_init: ${{ vars.TF_INIT_ARGS }}

defaults:
  run:
    shell: bash
    working-directory: .  # The Terraform folder.

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/zonedrift@v0.1.0  # The repository that publishes the releases.
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_SCAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      # This records the backend's full settings, and fetches the modules for their ignore_changes.
      - name: Init
        run: terraform init -input=false -lock=false
      # The report goes to the summary: in the log, a record's text could pass for a workflow command.
      - name: Scan
        run: |
          status=0
          zonedrift scan --fail-on warning --format markdown >> "$GITHUB_STEP_SUMMARY" || status=$?
          case $status in
            0) ;;
            1) echo "::error::There is drift; see the summary." ;;
            *) echo "::error::The scan failed or is incomplete, so there may be drift that it missed." ;;
          esac
          exit "$status"
