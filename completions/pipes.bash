# shellcheck shell=bash
# Completion for the Pipes Toolkit in bash. It asks the tool for its option table, so it is never out of date.

_pipes_toolkit() {
  local current=$2 previous=$3 subcommand='' prefix='' kind owner name value suggestions word
  local -a rows subcommands options candidates
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current != -D?* ]] || previous=-D prefix=-D current=${current#-D}
  # Bash would take two tabs for one.
  mapfile -t rows < <("${1/#\~\//$HOME/}" --option-table 2>/dev/null | tr '\t' '\037')

  for word in "${rows[@]}"; do
    IFS=$'\037' read -r kind owner name value _ suggestions <<<"$word"
    if [[ $kind == command && $owner ]]; then
      subcommands+=("$owner")
      [[ $subcommand || " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *" $owner "* ]] || subcommand=$owner
    elif [[ $kind == option && (! $owner || $owner == "$subcommand") ]]; then
      options+=("${name#*,}")
      [[ $value && ,$name, == *,"$previous",* ]] && read -ra candidates <<<"$suggestions" && break
    fi
    value=''
  done

  if [[ ! $value && $current == -* ]]; then
    candidates=("${options[@]}")
  elif [[ ! $value && ! $subcommand ]]; then
    candidates=("${subcommands[@]}")
  fi
  COMPREPLY=()
  for word in "${candidates[@]}"; do
    [[ $word != "$current"* ]] || COMPREPLY+=("$prefix$word")
  done
  [[ $value != *=* || ${#COMPREPLY[@]} == 0 ]] || { COMPREPLY=("${COMPREPLY[@]/%/=}") && compopt -o nospace; }
}

complete -o default -F _pipes_toolkit pipes-submit pipes-split pipes-child pipes-sort pipes-reduce pipes-inspect
