# Copy to .github/workflows/. It shows what a pull request changes about the MCP servers.
# Set two repository variables: MCPCTL_URL, the address of a linux_amd64 archive from
# `make dist`, and MCPCTL_SHA256, its checksum.
name: mcpctl plan

on:
  pull_request:
    paths: [mcp.hcl, mcp.lock, "mcp.d/**", ".mcpctl/**"]

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # the merge commit, and the base as its first parent
          persist-credentials: false

      - name: Install mcpctl
        working-directory: ${{ runner.temp }}
        env:
          URL: ${{ vars.MCPCTL_URL }}
          SHA256: ${{ vars.MCPCTL_SHA256 }}
        run: |
          curl --fail --silent --show-error --location --output mcpctl.tar.gz "$URL"
          echo "$SHA256  mcpctl.tar.gz" | sha256sum --check
          tar -xzf mcpctl.tar.gz mcpctl

      - name: Plan
        shell: bash # with pipefail, so that a broken spec fails the job
        run: |
          "$RUNNER_TEMP/mcpctl" plan --base HEAD^1 --markdown | tee "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"

      # A fork's token cannot comment. Its plan is in the job's summary.
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ "$(wc -c < "$RUNNER_TEMP/plan.md")" -gt 65000 ]; then
            echo "The plan is too long for a comment. It is in $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" > "$RUNNER_TEMP/plan.md"
          fi
          gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
