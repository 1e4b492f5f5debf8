# Completion for wheelfix. It works without the bash-completion package.

# Adds what compgen finds, one match for each line, so that names may hold spaces.
_wheelfix_add() {
    local match
    while IFS= read -r match; do
        COMPREPLY+=("$match")
    done < <(compgen "$@")
}

# Prints the options of the command that is on the line.
_wheelfix_options() {
    local command=repair judging='--with --python-version --exclude --keep-purelib
        --import --import-all --timeout --gpu --driver
        --trace --bundle --plat --only-plat --no-update-tags --include --add-file --ldpaths -L --lib-sdir
        --disable-isa-ext-check --allow-pure-python-wheel'
    if [[ ${COMP_LINE:0:COMP_POINT} =~ \ (repair|check|undo)\  ]]; then
        command=${BASH_REMATCH[1]}
    fi
    echo '-n --dry-run --python --ignore --force --strict --json -j --jobs -q --quiet
        -v --verbose --color -h --help -V --version'
    case $command in
    repair) echo "$judging -w --wheel-dir --build-tag --alias --add-path --drop-path --path-tag
        --clear-execstack --add-requirements --merge-copies --strip -z --zip-compression-level" ;;
    check) echo "$judging --tree" ;;
    esac
}

_wheelfix() {
    local current=$2 option=
    COMPREPLY=()

    # Bash also breaks words at = and :, so the option is taken from the line as typed.
    if [[ ${COMP_LINE:0:COMP_POINT} =~ \ (-[a-zL-]+)(=|\ +)[^\ ]*$ ]]; then
        option=${BASH_REMATCH[1]}
    fi

    # Where nothing is added, `-o default` completes file names.
    case $option in
    --path-tag) _wheelfix_add -W 'auto runpath rpath' -- "$current" ;;
    --color) _wheelfix_add -W 'auto always never' -- "$current" ;;
    -w | --wheel-dir | --ldpaths) compopt +o default -o dirnames ;;
    --with | --add-file) ;;
    --python)
        compopt -o filenames
        _wheelfix_add -c -- "$current"
        ;;
    --build-tag | --python-version | --alias | --add-path | --drop-path | --exclude | --ignore | \
        --import | --timeout | --gpu | --driver | \
        --trace | --plat | --include | -L | --lib-sdir | -z | --zip-compression-level | -j | --jobs)
        compopt +o default
        ;;
    *)
        if [[ $current == -* ]]; then
            _wheelfix_add -W "$(_wheelfix_options)" -- "$current"
        elif ((COMP_CWORD == 1)); then
            _wheelfix_add -W 'repair check undo' -- "$current"
            if ((${#COMPREPLY[@]})); then
                compopt -o filenames
                _wheelfix_add -f -- "$current"
            fi
        fi
        ;;
    esac
}

complete -o default -F _wheelfix wheelfix
