# Bash completion for ftrace-analyze. Options and export formats come from its own help.

_ftrace_analyze_candidates() {
    local program=$1 option=$2 word=$3 choices
    case $option in
    --format) choices="text json csv markdown junit" ;;
    --color) choices="auto always never" ;;
    --clock) choices="wall cpu" ;;
    --per) choices="thread process" ;;
    --mode) choices="trace summary ring" ;;
    --sample-source) choices="perf timer" ;;
    --sort) choices="self total calls self/call total/call blocked preempted name min median p99 max" ;;
    --export) choices=$("$program" --help | awk '/^Export formats/ { on = 1; next } !NF { on = 0 } on { print $1 }') ;;
    --attach | --pid) choices=$(cd /proc && echo [0-9]*) ;;
    --symbols)
        compgen -d -- "$word"
        return
        ;;
    *) [[ $word == -* ]] && choices=$("$program" --help-all | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p') ;;
    esac
    compgen -W "$choices" -- "$word"
}

# With no candidates, bash completes file names.
_ftrace_analyze() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} i
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i == COMP_CWORD - 1)) && [[ $word != */* ]] && mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return 0
        fi
    done
    # Bash makes three words of --format=json.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    # Only --patch= takes a value. The word after a bare one is a file or another option.
    if [[ $option == --patch && ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        COMPREPLY=(1 "'*'")
        return 0
    fi
    mapfile -t COMPREPLY < <(_ftrace_analyze_candidates "${1/#\~/$HOME}" "$option" "$word")
}

complete -o default -F _ftrace_analyze ftrace-analyze
