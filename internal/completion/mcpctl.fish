# Completion for mcpctl. Save it as ~/.config/fish/completions/mcpctl.fish
function __mcpctl_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    set -g __mcpctl_found (mcpctl completion fish -- $words "$current" 2>/dev/null)
    set -q __mcpctl_found[1]
end
complete -c mcpctl -f -n __mcpctl_complete -a '$__mcpctl_found'
