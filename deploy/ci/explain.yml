# Copy to .github/workflows/, and set the repository variables that docs/deploying.md lists.
name: Explain the plan

on: pull_request

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # For a partial backend, such as `-backend-config=prod.s3.tfbackend`.
  TF_CLI_ARGS_init: ${{ vars.TF_INIT_ARGS }}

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
      # Without ZONEDRIFT_SERVER, only the plan itself is checked. To read the other states from here
      # instead, add --from or --config.
      - name: Explain
        env:
          ZONEDRIFT_SERVER: ${{ vars.ZONEDRIFT_SERVER }}
          ZONEDRIFT_API_TOKEN: ${{ secrets.ZONEDRIFT_READ_TOKEN }}
        run: |
          zonedrift explain "$RUNNER_TEMP/plan.json" --fail-on warning --format markdown > "$RUNNER_TEMP/comment.md"
      # Also after a failure, so that an earlier "Safe" does not stay. The body is passed as a file, so
      # that nothing in the plan is ever part of a script.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s comment.md ] || echo "**The plan could not be checked.** See the job's log." > comment.md
          export MARKER="<!-- zonedrift: $GITHUB_WORKFLOW -->"
          printf '\n%s\n' "$MARKER" >> comment.md
          issues=repos/$GITHUB_REPOSITORY/issues
          own='.[] | select(.user.login == "github-actions[bot]" and (.body | contains(env.MARKER))) | .id'
          id=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$own" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field body=@comment.md
          fi
