# Bash completion for fvs and fvs-opt, which know their own options.

_fvs() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
  # Bash replaces only what follows the last '='.
  [[ $COMP_WORDBREAKS != *=* ]] || COMPREPLY=("${COMPREPLY[@]##*=}")
}
complete -o default -F _fvs fvs fvs-opt
