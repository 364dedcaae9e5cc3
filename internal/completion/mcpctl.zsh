#compdef mcpctl
# Completion for mcpctl. In ~/.zshrc, after compinit: source <(mcpctl completion zsh)
_mcpctl() {
	local -a found
	found=(${(f)"$(mcpctl completion zsh -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	if (($#found)); then
		compadd -a found
	else
		_files
	fi
}
# As a file in fpath, this script is itself the function that zsh calls.
if [[ $funcstack[1] == _mcpctl ]]; then
	_mcpctl "$@"
else
	compdef _mcpctl mcpctl
fi
