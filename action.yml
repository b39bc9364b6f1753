name: Install zonedrift
description: Puts a released zonedrift on PATH, on Linux or macOS.

inputs:
  version:
    description: The release to install, such as 0.1.0. The default is the action's own version.
    required: false

runs:
  using: composite
  steps:
    - shell: bash
      env:
        # Inside `run`, this context would be empty or name another action.
        REPOSITORY: ${{ github.action_repository }}
        VERSION: ${{ inputs.version }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/install-release" \
          "$GITHUB_SERVER_URL/${REPOSITORY:-$GITHUB_REPOSITORY}" "$RUNNER_TEMP/zonedrift" "$VERSION"
        echo "$RUNNER_TEMP/zonedrift" >> "$GITHUB_PATH"
