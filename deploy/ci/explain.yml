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
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ~/.cargo/bin/zonedrift
          key: zonedrift-${{ runner.os }}-${{ runner.arch }}-${{ vars.ZONEDRIFT_COMMIT }}
      - name: Install zonedrift
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          REPOSITORY: ${{ vars.ZONEDRIFT_REPOSITORY }}
          COMMIT: ${{ vars.ZONEDRIFT_COMMIT }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "${REPOSITORY:?}" --rev "${COMMIT:?}" zonedrift
      # Saved at once, since a job that fails later would save nothing.
      - uses: actions/cache/save@v4
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          path: ~/.cargo/bin/zonedrift
          key: ${{ steps.cache.outputs.cache-primary-key }}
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
