package providers

import (
	"path/filepath"
	"time"

	"mcpctl/internal/edit"
	"mcpctl/internal/host"
	"mcpctl/spec"
)

var openclaw = Provider{
	ID: "openclaw", Name: "OpenClaw", Verified: Connected, Version: "2026.9.6",
	Files: Files{
		Syntax: edit.JSON5, Key: []string{"mcp", "servers"}, Lock: PIDLock,
		User: func(h host.Host) []string {
			state := h.Moved("OPENCLAW_STATE_DIR", filepath.Join(h.Moved("OPENCLAW_HOME", h.Home), ".openclaw"))
			return []string{h.Moved("OPENCLAW_CONFIG_PATH", filepath.Join(state, "openclaw.json"))}
		},
		MovedBy:  []string{"OPENCLAW_CONFIG_PATH", "OPENCLAW_STATE_DIR", "OPENCLAW_HOME"},
		FrozenBy: []string{"OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"},
		Commands: []string{"openclaw"},
	},
	Entry: Shape{
		Type: "transport",
		Forms: []Form{
			{spec.Stdio, "", ""}, {spec.HTTP, "streamable-http", "url"}, {spec.SSE, "sse", "url"},
			{spec.Stdio, "stdio", ""}, {spec.SSE, "", "url"},
		},
		Cwd:       "cwd",
		AlsoOwned: []string{"type", "workingDirectory"},
		Timeout:   "requestTimeoutMs", TimeoutUnit: time.Millisecond,
		Allow: []string{"toolFilter", "include"}, Deny: []string{"toolFilter", "exclude"},
		Credentials: []string{"clientCert", "clientKey", "sslVerify"},
	},
	References: References{Open: "${", UpperCaseOnly: true, Intact: Everywhere},
	Environment: Environment{
		Only: Names{"HOME", "LOGNAME", "PATH", "PWD", "SHELL", "TERM", "USER"},
		// The client's list has some 200 names that steer shells, compilers and package managers.
		// These families cover it; a name too many only sends a server through `mcpctl run`.
		Refused: Names{
			"ANSIBLE_*", "ANT_OPTS", "AWS_CONTAINER_*", "BASH*", "BROWSER", "BUN*", "BZR_*", "CARGO_*", "CATALINA_OPTS", "CC", "CFLAGS",
			"CGO_*", "CLASSPATH", "CMAKE_*", "COMPOSER_HOME", "CONDA_*", "CONFIG_SHELL", "CONFIG_SITE", "CORECLR_*", "CPATH",
			"CPLUS_INCLUDE_PATH", "CPP", "CURL_HOME", "CXX*", "C_INCLUDE_PATH", "DENO_DIR", "DOTNET_*", "DYLD_*", "EDITOR",
			"ELIXIR_ERL_OPTIONS", "EMACSLOADPATH", "ENV", "ERL_*", "EXINIT", "FCEDIT", "FPATH", "GCONV_PATH", "GEM_*", "GIT_*",
			"GLIBC_TUNABLES", "GOENV", "GOFLAGS", "GONO*", "GOPATH", "GOPRIVATE", "GOPROXY", "GRADLE_OPTS", "GVIMINIT", "HELM_*", "HG*",
			"HOSTALIASES", "IFS", "JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JULIA_EDITOR", "KSH_ENV", "LDFLAGS", "LD_*",
			"LESS*", "LIBRARY_PATH", "LUA_*", "MAKE", "MAKEFLAGS", "MAVEN_OPTS", "MFLAGS", "MYVIMRC", "NODE_OPTIONS", "NODE_PATH",
			"NODE_RE*", "NODE_V8_COVERAGE", "OBJC_INCLUDE_PATH", "OPENSSL_*", "PACKER_PLUGIN_PATH", "PERL5*", "PHP*", "PIP_*",
			"PROMPT_COMMAND", "PS4", "PYTHONBREAKPOINT", "PYTHONHOME", "PYTHONPATH", "PYTHONSTARTUP", "PYTHONUSERBASE", "RUBY*",
			"RUSTC*", "RUSTDOC", "RUSTFLAGS", "R_*", "SBT_OPTS", "SHELL*", "SSH_ASKPASS", "SSLKEYLOGFILE", "SUDO_*", "SVN_*",
			"TCLLIBPATH", "TF_*", "UV_*", "VAGRANT_VAGRANTFILE", "VIMINIT", "VIRTUAL_ENV", "VISUAL", "WGETRC", "YARN_RC_FILENAME",
			"_JAVA_OPTIONS",
		},
	},
	Reload: "restart the gateway",
}
