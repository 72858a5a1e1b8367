# bash completion for xresolve. With no match, bash completes file names.

# _xresolve_offer WORDS: completes from words that hold no shell syntax.
_xresolve_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

# Offers the functions of the target on the line, if there is one yet.
_xresolve_functions() {
    local index word option='' target=''
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        [[ $word == = ]] && continue
        case $option in
        -k | -x | --vmlinux | --exec) target=$word ;;
        *) [[ ! $target && -e ${word/#\~\//$HOME/} && " $valued " != *" $option "* ]] && target=$word ;;
        esac
        option=$word
    done
    [[ $target && $current =~ ^[A-Za-z0-9_]*$ ]] || return 0
    # Names come from an untrusted file, and would be typed into the shell.
    mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" funcs -q -- "${target/#\~\//$HOME/}" "$current*" 2>/dev/null |
        grep -xE '[A-Za-z0-9_.]+')
}

_xresolve() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
    local commands page valued
    commands=$("${COMP_WORDS[0]}" help 2>/dev/null | sed -nE 's/^ +xresolve ([a-z]+) .*  .*/\1/p' | xargs)
    [[ " $commands " == *" $command "* ]] && ((COMP_CWORD > 1)) || command=
    # A command's page names the options that it takes, and follows those that have a value with a word in capitals.
    page=$("${COMP_WORDS[0]}" help ${command:+"$command"} 2>/dev/null | sed '/^Examples:/,$d')
    valued=$(grep -oE -- '(^| )(-[A-Za-z], )?--?[A-Za-z][a-z-]* [A-Z]+\b' <<<"$page" | grep -oE -- '--?[A-Za-z][a-z-]*' | xargs)

    # bash splits a word at its equals sign.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current == = ]] && current=
    COMPREPLY=()
    case $previous in
    --arch)
        _xresolve_offer 'x86_64 i386 arm armeb arm64 arm64be ppc32 ppc64 ppc64le s390x mips mipsel mips64 mips64el
            riscv32 riscv64 loongarch64 sparc64' ;;
    --format)
        _xresolve_offer "$(sed -nE 's/^ +--format FORMAT +//p' <<<"$page" | sed 's/,//g; s/ or / /')" ;;
    --allow | --fail-on)
        _xresolve_offer 'invalid missing refused partly-refused unverified arg-unavailable inlined partly-inlined
            cloned ambiguous signature-changed type-changed no-baseline field-moved line-changed
            missed-hits extra-hits folded unrecorded address-changed' ;;
    -D | -L | -V | --definition | --line | --vars | --anchor)
        _xresolve_functions ;;
    *)
        if [[ " $valued " == *" $previous "* ]]; then
            return
        elif [[ $current == -* ]]; then
            _xresolve_offer "$(grep -oP -- '(?<![\w-])(--[a-z][a-z-]+|-[A-Za-z])\b' <<<"$page" | sort -u)"
        elif [[ $command == help ]]; then
            _xresolve_offer "$commands"
        elif ((COMP_CWORD == 1)); then
            _xresolve_offer "$commands"
            # Matches would hide the files, and the first word is more often a target.
            if ((${#COMPREPLY[@]})); then
                mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
                compopt -o filenames 2>/dev/null || true
            fi
        elif [[ $command != check && $command != lint && $command != decode && $command != info ]]; then
            _xresolve_functions
        fi ;;
    esac
}

complete -o default -F _xresolve xresolve
