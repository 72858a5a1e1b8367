# What `make install` leaves: the command, the library, its header and the manual.
load helper
load help_helper

setup_file() {
    export STAGE=$BATS_FILE_TMPDIR/stage
    make -s -C "$ROOT" install PREFIX="$STAGE"
}

# build_example LINKER_ARGS...: compiles docs/example.c as a user of the library would.
build_example() {
    local cc
    read -ra cc <<<"${CC:-cc} ${CFLAGS:-} ${LDFLAGS:-}"
    "${cc[@]}" -std=c99 -Wall -Wextra -pedantic -Werror "$ROOT/docs/example.c" "$@" -o example
}

library_flags() {
    read -ra flags < <(PKG_CONFIG_PATH=$STAGE/lib/pkgconfig pkgconf --cflags --libs "$@" xresolve)
}

runs_example() {
    run -0 run_built ./example "$FIXTURES/ppc64/vmlinux" 'vfs_read count'
    output_is "vfs_read at .vfs_read+0, for kprobe_events" "  %gpr5: unsigned long"
}

@test "the example links against the shared library" {
    library_flags
    build_example "${flags[@]}" -Wl,-rpath,"$STAGE/lib"
    readelf -d example | grep -F '[libxresolve.so.0]'
    runs_example
}

@test "the example links against the static library" {
    library_flags --static
    build_example "${flags[@]/#-lxresolve/-l:libxresolve.a}"
    runs_example
}

@test "the header serves C++, and each command's schema is installed" {
    x86_64-linux-gnu-g++ -Wall -Wextra -pedantic -Werror -fsyntax-only -x c++ "$STAGE/include/xresolve.h"
    for name in definitions check lint funcs events lines vars where decode info; do
        cmp "$ROOT/docs/$name.schema.json" "$STAGE/share/doc/xresolve/$name.schema.json"
    done
}

@test "docs/library.md shows the example as it is" {
    [[ $(<"$ROOT/docs/library.md") == *"$(<"$ROOT/docs/example.c")"* ]]
}

@test "the shared library exports the header's functions, versioned, and nothing else" {
    declared=$(grep -oP '^\w.*?\b\Kxr_\w+(?=\()' "$STAGE/include/xresolve.h" | sort)
    exported=$(nm -D --defined-only "$STAGE/lib/libxresolve.so" | awk '$2 != "A" { print $3 }' |
        sed 's/@@XRESOLVE_.*//; t; s/$/ has no version/' | sort)
    assert_equal "$exported" "$declared"
}

@test "the library calls nothing that prints or exits" {
    run -0 nm -D --undefined-only "$STAGE/lib/libxresolve.so"
    run -1 grep -wE 'stdout|stderr|puts|perror|_*printf(_chk)?|_?exit' <<<"$output"
}

@test "uninstall removes all that install put under DESTDIR" {
    make -s -C "$ROOT" install DESTDIR="$PWD/my root" PREFIX=/usr
    [[ -x "my root/usr/bin/xresolve" ]]
    grep -x 'libdir=/usr/lib' "my root/usr/lib/pkgconfig/xresolve.pc"
    make -s -C "$ROOT" uninstall DESTDIR="$PWD/my root" PREFIX=/usr
    assert_equal "$(find . ! -type d)" ""
}

@test "the manual and the completions have every long option, and no others" {
    want=$(long_options)
    mandoc -T lint -W warning "$STAGE/share/man/man1/xresolve.1"
    assert_equal "$(sed 's/\\-/-/g' "$STAGE/share/man/man1/xresolve.1" | options_in)" "$want"
    assert_equal "$(for command in '' $(commands); do completes ${command:+"$command"} --; done | options_in)" "$want"
    assert_equal "$(options_in <"$STAGE/share/zsh/site-functions/_xresolve")" "$want"
    zsh -n "$STAGE/share/zsh/site-functions/_xresolve"
}

# completes WORD...: bash's completions of the last word.
completes() {
    # shellcheck source=../../scripts/packaging/completion.bash
    source "$STAGE/share/bash-completion/completions/xresolve"
    COMP_WORDS=("$XRESOLVE" "$@") COMP_CWORD=$#
    _xresolve
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options, their values and a target's functions" {
    assert_equal "$(completes li)" "lint lines"
    assert_equal "$(completes help w)" where
    assert_equal "$(completes --anc)" --anchor
    assert_equal "$(completes events --fi)" "--fields --filter"
    assert_equal "$(completes vars --fi)" --filter
    assert_equal "$(completes check --format j)" "json junit"
    assert_equal "$(completes check --format = ma)" markdown
    assert_equal "$(completes --group g "$FIXTURES/ppc64/vmlinux" vfs_w)" vfs_write
    assert_equal "$(completes vars -k "$FIXTURES/ppc64/vmlinux" vfs_w)" vfs_write
    assert_equal "$(completes check "$FIXTURES/ppc64/vmlinux" vfs_w)" ""
}

@test "the manual and zsh know every command" {
    for command in help $(commands); do
        grep -qxF ".B $command" "$STAGE/share/man/man1/xresolve.1"
        grep -q "^  '$command:" "$STAGE/share/zsh/site-functions/_xresolve"
    done
}

@test "zsh offers the options of the command's page" {
    for command in '' $(commands); do
        # shellcheck disable=SC2016  # zsh expands these
        offered=$(zsh -fc '_arguments() { print -l -- ${@%%\[*}; }; words=(${@:2}); CURRENT=$#words; source $1' zsh \
            "$STAGE/share/zsh/site-functions/_xresolve" "$XRESOLVE" ${command:+"$command"} -- | sed 's/^([^)]*)//' | options_in)
        assert_equal "$offered" "$("$XRESOLVE" help ${command:+"$command"} | options_in)"
    done
}

@test "every architecture that the completions offer is one that --arch takes" {
    for arch in $(completes --arch ''); do
        grep -qw "$arch" "$STAGE/share/zsh/site-functions/_xresolve"
        run "$XRESOLVE" info --arch "$arch" "$FIXTURES/sparc64/vmlinux"
        output_lacks "unknown architecture"
    done
    run "$XRESOLVE" info --arch vax "$FIXTURES/sparc64/vmlinux"
    output_has "unknown architecture"
}

@test "the completions offer every status that --allow takes" {
    run "$XRESOLVE" check --allow nonesuch -D vfs_read "$FIXTURES/sparc64/vmlinux"
    taken=$(tr -d , <<<"${output#*; use }" | xargs -n 1 | sort)
    assert_equal "$(completes check --allow '' | xargs -n 1 | sort)" "$taken"
    assert_equal "$(grep -oP "statuses\+?='\K[^']*" "$STAGE/share/zsh/site-functions/_xresolve" | xargs -n 1 | sort)" "$taken"
}
