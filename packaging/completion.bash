# Bash completion for floatyboat. It reads the commands, their options and the options' values from --help as you type,
# so it cannot disagree with the command. Where it has nothing to offer, the shell completes file names.

# Prints the values that an option's line of help lists, as `a`, `b` or as "a (a remark), b or c".
_floatyboat_values() {
    local line=$1 quoted=$'`([a-z0-9]+)`(.*)' remark='(.*) \([^()]*\)(.*)' name='[-_a-z0-9]+'
    local list="(($name, )*$name) or ($name)"
    if [[ $line =~ $quoted && ${BASH_REMATCH[2]} =~ $quoted ]]; then
        while [[ $line =~ $quoted ]]; do
            echo "${BASH_REMATCH[1]}"
            line=${BASH_REMATCH[2]}
        done
        return
    fi
    while [[ $line =~ $remark ]]; do line=${BASH_REMATCH[1]}${BASH_REMATCH[2]}; done
    if [[ $line =~ $list ]]; then echo "${BASH_REMATCH[1]//,/} ${BASH_REMATCH[3]}"; fi
}

_floatyboat() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} help words=''
    COMPREPLY=()
    # The shell splits --name=value in three.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi

    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        help=$("$program" --help 2>/dev/null)
        words=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
    else
        help=$("$program" "$command" --help 2>/dev/null)
    fi

    local option=$'\n'"  $previous ([A-Z]+) +([^"$'\n'"]*)" forms='Usage: floatyboat [a-z]+ ([a-z|]+) '
    if [[ $previous =~ ^-[-a-z]+$ && $help =~ $option ]]; then
        [[ ${BASH_REMATCH[1]} == PATH || ${BASH_REMATCH[1]} == DIR ]] && return
        compopt +o default 2>/dev/null
        words=$(_floatyboat_values "${BASH_REMATCH[2]}")
    elif [[ $word == -* ]]; then
        words="--help $(sed -n '/^Options:/,/^$/s/^  \(-[-a-z]*\) .*/\1/p' <<<"$help")"
    elif ((COMP_CWORD == 2)) && [[ $help =~ $forms ]]; then
        words=${BASH_REMATCH[1]//|/ }
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _floatyboat floatyboat
