#!/bin/sh
# Applies the mcp.hcl beside this script. If mcpctl is missing, it is first installed in
# ~/.local/bin from the archive at the URL MCPCTL_ARCHIVE, whose checksum is MCPCTL_SHA256.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
PATH=$PATH:$HOME/.local/bin

if ! command -v mcpctl >/dev/null; then
	: "${MCPCTL_ARCHIVE:?set it to the URL of an mcpctl archive}" "${MCPCTL_SHA256:?set it to the checksum of that archive}"
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	curl -fsSL -o "$work/archive" "$MCPCTL_ARCHIVE"
	sum=$(sha256sum <"$work/archive" 2>/dev/null || shasum -a 256 <"$work/archive")
	if [ "${sum%% *}" != "$MCPCTL_SHA256" ]; then
		echo "$MCPCTL_ARCHIVE does not have the checksum $MCPCTL_SHA256" >&2
		exit 1
	fi
	tar -xzf "$work/archive" -C "$work" mcpctl
	mkdir -p "$HOME/.local/bin"
	install -m 755 "$work/mcpctl" "$HOME/.local/bin/mcpctl"
fi

mcpctl apply -y -f "$here/mcp.hcl"
