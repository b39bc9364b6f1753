# Copy to .github/workflows/, and set the repository variables that docs/deploying.md lists.
name: Explain the plan

on: pull_request

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: explain-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash
    working-directory: .  # The Terraform folder.

jobs:
  explain:
    # A fork gets no credentials.
    if: github.event.pull_request.head.repo.full_name == github.repository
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
          role-to-assume: ${{ vars.AWS_PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Plan
        run: |
          terraform init -input=false
          terraform plan -input=false -lock=false -out="$RUNNER_TEMP/tfplan"
          terraform show -json "$RUNNER_TEMP/tfplan" > "$RUNNER_TEMP/plan.json"
      # Exit 1 means real changes, which is what a pull request is for. Exit 2 fails the job.
      - name: Explain
        run: |
          zonedrift explain "$RUNNER_TEMP/plan.json" --format markdown > "$RUNNER_TEMP/comment.md" || [ $? -eq 1 ]
      # As a file, so that nothing in the plan is ever part of a script.
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/comment.md"
