# Copy to .github/workflows/, and set the repository variables that docs/deploying.md lists.
name: DNS drift

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

defaults:
  run:
    shell: bash
    working-directory: .  # The Terraform folder.

jobs:
  scan:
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
          role-to-assume: ${{ vars.AWS_SCAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Fetch the modules, for their ignore_changes
        run: terraform get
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
