# Completion for mcpctl. In ~/.bashrc: eval "$(mcpctl completion bash)"
_mcpctl() {
	local IFS=$'\n'
	COMPREPLY=($(mcpctl completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _mcpctl mcpctl
