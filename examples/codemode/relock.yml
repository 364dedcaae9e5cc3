# Copy to .github/workflows/. Each week it locks the servers again and, if anything has changed,
# opens a pull request with the new tree and the report.
# Set two repository variables: MCPCTL_URL, the address of a linux_amd64 archive from
# `make dist`, and MCPCTL_SHA256, its checksum. Allow Actions to create pull requests.
name: mcpctl relock

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

concurrency: mcpctl-relock

permissions: {}

jobs:
  # This job runs new versions of the servers, so it has no token that can write.
  lock:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      changed: ${{ steps.patch.outputs.changed }}
    steps:
      - uses: actions/checkout@v5
        with:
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

      # Give the servers' tokens to this step in env. A server without its token keeps its snapshot.
      - name: Lock and generate
        run: |
          mkdir "$RUNNER_TEMP/relock"
          "$RUNNER_TEMP/mcpctl" lock --upgrade --auto-approve --markdown > "$RUNNER_TEMP/relock/report.md"
          "$RUNNER_TEMP/mcpctl" apply --auto-approve --client codemode

      - name: Make a patch
        id: patch
        run: |
          git add mcp.lock .mcpctl codemode
          git diff --cached --binary > "$RUNNER_TEMP/relock/changes.patch"
          if [ -s "$RUNNER_TEMP/relock/changes.patch" ]; then
            echo changed=true >> "$GITHUB_OUTPUT"
          fi

      - uses: actions/upload-artifact@v4
        if: steps.patch.outputs.changed
        with:
          name: relock
          path: ${{ runner.temp }}/relock

  propose:
    needs: lock
    if: needs.lock.outputs.changed
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5

      - uses: actions/download-artifact@v5
        with:
          name: relock
          path: ${{ runner.temp }}/relock

      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: mcpctl/relock
          TITLE: Lock the MCP servers again
        run: |
          report="$RUNNER_TEMP/relock/report.md"
          if [ "$(wc -c < "$report")" -gt 65000 ]; then
            echo "The report is too long to show here. It is in codemode/.reports/." > "$report"
          fi
          git switch --create "$BRANCH"
          git apply --index --include=mcp.lock --include='.mcpctl/*' --include='codemode/*' "$RUNNER_TEMP/relock/changes.patch"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit --message "$TITLE"
          git push --force origin "$BRANCH"
          if [ -n "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr edit "$BRANCH" --body-file "$report"
          else
            gh pr create --head "$BRANCH" --title "$TITLE" --body-file "$report"
          fi
