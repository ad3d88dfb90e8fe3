#compdef pipes-submit pipes-split pipes-child pipes-sort pipes-reduce pipes-inspect
# Completion for the Pipes Toolkit in zsh. It asks the tool for its option table, so it is never out of date.

local row subcommand previous=$words[CURRENT-1]
local -a field subcommands flags suffix
compset -P '-D' && previous=-D

for row in ${(f)"$(${(Q)~words[1]} --option-table 2>/dev/null)"}; do
  field=("${(@ps:\t:)row}")
  if [[ $field[1] == command && -n $field[2] ]]; then
    subcommands+=("$field[2]:$field[3]")
    [[ -z $subcommand ]] && (( ${words[(ie)$field[2]]} < CURRENT )) && subcommand=$field[2]
  elif [[ $field[1] == option && ( -z $field[2] || $field[2] == $subcommand ) ]]; then
    flags+=("${field[3]#*,}${field[5]:+:$field[5]}")
    if [[ -n $field[4] && ,$field[3], == *,$previous,* ]]; then
      [[ $field[4] == *=* ]] && suffix=(-S =)
      compadd $suffix -- ${=field[6]} || _files
      return
    fi
  fi
done

if [[ $PREFIX == -* ]]; then
  _describe option flags
else
  { [[ -z $subcommand ]] && _describe command subcommands } || _files
fi
