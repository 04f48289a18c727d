# shellcheck shell=bash
# When the program offers nothing, bash completes a file's name.
_cachequake() {
    local line=${COMP_LINE:0:COMP_POINT} words candidate
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    # Bash replaces only $2, the part of the word after its last "=".
    local kept=${words[-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        COMPREPLY+=("${candidate#"$kept"}")
    done < <("${1/#\~/$HOME}" complete -- "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *[.=] ]] || compopt -o nospace
}
complete -o default -F _cachequake cachequake
