#!/bin/sh
# Creates the service's user, and restarts the server after an upgrade. It enables nothing.
set -e
if command -v systemd-sysusers >/dev/null; then
	systemd-sysusers mcpctl-recall.conf
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart mcpctl-recall.service
fi
