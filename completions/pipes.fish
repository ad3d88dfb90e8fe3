# Completion for the Pipes Toolkit in fish. It asks the tool for its option table, so it is never out of date.

function __pipes_toolkit_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l previous $words[-1]
    set -l prefix ''
    set -l subcommand ''
    set -l subcommands
    set -l options
    if string match -qr -- '^-D.' $current
        set previous -D
        set prefix -D
    end

    for row in ($words[1] --option-table 2>/dev/null)
        set -l field (string split \t -- $row)
        if test $field[1] = command -a -n "$field[2]"
            set -a subcommands $field[2]\t$field[3]
            test -z "$subcommand"; and contains -- $field[2] $words; and set subcommand $field[2]
        else if test $field[1] = option; and contains -- "$field[2]" '' $subcommand
            set -l names (string split , -- $field[3])
            set -a options $names[-1]\t$field[5]
            if test -n "$field[4]"; and contains -- $previous $names
                set -l suffix ''
                string match -q '*=*' -- $field[4]; and set suffix =
                string join \n -- $prefix(string split -n ' ' -- $field[6])$suffix
                return
            end
        end
    end

    if string match -q -- '-*' $current
        string join \n -- $options
    else if test -z "$subcommand"
        string join \n -- $subcommands
    end
end

for tool in pipes-submit pipes-split pipes-child pipes-sort pipes-reduce pipes-inspect
    complete -c $tool -e
    complete -c $tool -a '(__pipes_toolkit_candidates)'
end
