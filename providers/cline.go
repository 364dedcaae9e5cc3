package providers

import (
	"path/filepath"
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/internal/value"
	"mcpctl/spec"
)

var cline = Provider{
	ID: "cline", Name: "Cline", Verified: Connected, Version: "3.0.65", Desktop: true,
	Files: Files{
		Syntax: edit.JSON, Key: []string{"mcpServers"}, RejectsBOM: true, Lock: MarkedFolderLock,
		User:     clineFiles,
		MovedBy:  []string{"CLINE_MCP_SETTINGS_PATH", "CLINE_DATA_DIR", "CLINE_DIR"},
		Commands: []string{"cline"},
		Folders:  func(h host.Host) []string { return []string{h.Moved("CLINE_DIR", h.InHome(".cline"))} },
	},
	Entry: Shape{
		Forms: []Form{
			{spec.Stdio, "", ""}, {spec.HTTP, "streamableHttp", "url"}, {spec.SSE, "sse", "url"},
			{spec.Stdio, "stdio", ""}, {spec.SSE, "", "url"},
		},
		Modernize: flattenClineTransport,
		Cwd:       "cwd",
		Timeout:   "timeout", TimeoutUnit: time.Second,
		Credentials: []string{"oauthClient"},
	},
	// The extension expands references and passes few variables on. The CLI does the opposite.
	References:  References{Open: "${env:", Flaw: "expands a variable in its extension, but not in its CLI"},
	Environment: Environment{Unknown: true},
	Reload:      "start a new session of the CLI; the extension watches the file",
}

// clineFiles ends with the file of the older extension, which newer ones import once.
func clineFiles(h host.Host) []string {
	const file = "settings/cline_mcp_settings.json"
	data := h.Moved("CLINE_DATA_DIR", filepath.Join(h.Moved("CLINE_DIR", h.InHome(".cline")), "data"))
	path := h.Moved("CLINE_MCP_SETTINGS_PATH", filepath.Join(data, file))
	if path != h.InHome(".cline", "data", file) || Exists(data) {
		return []string{path}
	}
	return []string{path, filepath.Join(h.AppConfig(), "Code/User/globalStorage/saoudrizwan.claude-dev", file)}
}

// flattenClineTransport reads the CLI's layout, with the connection inside transport, and the
// old name of type.
func flattenClineTransport(entry value.Map) value.Map {
	flat := entry.Without("transport", "transportType")
	if kind := entry.Value().At("transportType").Text; kind != "" && entry.Value().At("type").IsEmpty() {
		if kind == "http" {
			kind = "streamableHttp"
		}
		flat.Set("type", value.String(kind))
	}
	return flat.Overlay(entry.Value().At("transport").Fields)
}
