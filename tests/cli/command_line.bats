#!/usr/bin/env bats
# Options, output files and the ways in which writing fails.
load helper

KERNEL=$FIXTURES/x86_64/vmlinux
LINE='p:probe/vfs_read vfs_read+0'

@test "--help has examples, and --version a number" {
    xr 0 --help
    output_has Examples:
    xr 0 --version
    output_matches '^xresolve [0-9]+\.[0-9]+\.[0-9]+$'
}

@test "bad usage exits with 2 and names the cause" {
    ln -s "$KERNEL" k
    while IFS='|' read -r words cause; do
        # shellcheck disable=SC2086  # the words are to be split
        xr 2 $words </dev/null
        output_is
        stderr_has "$cause"
    done <<'ROWS'
|no TARGET
k|no SPEC
k vfs_read --bogus|unknown option '--bogus'
k vfs_read -Zq|unknown option '-Z'
k vfs_read --anchor|--anchor needs a value
k vfs_read -j 0|whole number
k vfs_read --group a/b|group name
k vfs_read --format pdf|pdf
k vfs_read --depfile d|needs -o
k vfs_read --baseline k|check alone
- -f -|only once
info k extra|does not expect 'extra'
lines k|needs FUNC or FILE
check k|-f LIST
check -f - --target a=k --target a=k|label 'a'
--target a=k --target b=k vfs_read|only check and --format sh
-k k -x k f|cannot be combined
k -f absent|absent
k vfs_* --filter !vfs_read|funcs, events and vars alone
funcs k --fields|events alone
k vfs_read --range|vars alone
funcs k -f list|-f applies to definitions, check and decode alone
lint k - --group g|Try 'xresolve help lint'
help chek|no command 'chek'
k vfs_read -m a -m b|one module
k vfs_read -o a --depfile a|same file
k vfs_read --force=1|--force takes no value
-k k -a vfs_read|use -D SPEC
-q funcs k|must be the first word
ROWS
}

@test "perf probe's spellings" {
    xr 0 -k "$KERNEL" -D vfs_read
    output_is "$LINE"
    xr 0 -k "$KERNEL" -m "$FIXTURES/x86_64/demo.ko" -D t_show
    output_is 'p:probe/t_show demo:t_show+0'
}

@test "only the first word is a subcommand" {
    cp "$KERNEL" info
    xr 0 -q info vfs_read
    output_is "$LINE"
}

@test "standard input gives the target or the list" {
    xr 0 - vfs_read <"$KERNEL"
    output_is "$LINE"
    xr 0 "$KERNEL" -f - <<<vfs_read
    output_is "$LINE"
}

@test "-q keeps errors, and control characters never reach the terminal" {
    xr 1 -q "$KERNEL" finish_task_switch $'gone\e[2J'
    stderr_lacks note:
    stderr_has 'gone\x1b[2J'
    xr 2 $'gone\e[2J' vfs_read
    stderr_has 'gone\x1b[2J'
}

@test "-o replaces its file only when every spec worked" {
    echo earlier >real
    chmod 640 real
    ln -s real out
    xr 1 "$KERNEL" vfs_read gone -o out
    assert_equal "$(cat real)" earlier
    stderr_has 'was not written'
    xr 0 "$KERNEL" vfs_read -o out
    output_is
    assert_equal "$(cat real) $(stat -c %a real) $(readlink out) $(echo real*)" "$LINE 640 real real"
}

@test "-o /dev/stdout keeps what the shell appends to" {
    echo earlier >log
    "$XRESOLVE" "$KERNEL" vfs_read -o /dev/stdout >>log
    assert_equal "$(cat log)" $'earlier\n'"$LINE"
}

@test "-o never overwrites an input" {
    echo vfs_read >list
    xr 2 "$KERNEL" -f list -o ./list
    assert_equal "$(cat list)" vfs_read
}

# shellcheck disable=SC2016  # the $ belongs to the name
@test "make rebuilds from --depfile when an input changes" {
    cp "$KERNEL" 'my $kernel#1'
    echo vfs_read >list
    xr 0 'my $kernel#1' -f list -o out --depfile out.d
    printf 'out:\n\t@echo stale\n-include out.d\n' >Makefile
    touch -d '1 hour ago' my* list
    assert_equal "$(MAKEFLAGS='' make -s out)" ''
    touch -d '1 hour' my*
    assert_equal "$(MAKEFLAGS='' make -s out 2>/dev/null)" stale
}

@test "a full disk is an error that leaves the earlier file whole" {
    run -2 sh -c '"$@" >/dev/full' - "$XRESOLVE" "$KERNEL" vfs_read
    output_has 'No space left'
    mkdir folder
    echo earlier >folder/out
    run -2 sh -c 'ulimit -f 0; "$@"' - "$XRESOLVE" "$KERNEL" vfs_read -o folder/out
    output_has 'folder/out: cannot write'
    assert_equal "$(ls folder) $(cat folder/out)" 'out earlier'
}

@test "a closed pipe is an error, not a signal" {
    mkfifo pipe
    # The reading end is open just long enough for the writing end to open.
    run -2 sh -c 'exec 7<>pipe 8>pipe 7<&-; "$@" >&8' - "$XRESOLVE" "$KERNEL" vfs_read
    output_has 'Broken pipe'
}

@test "a file cut short while mapped is an error, not a crash" {
    cp "$KERNEL" vmlinux
    mkfifo definitions
    # The target is open by the time that lint opens its definitions.
    timeout 20 sh -c 'exec >definitions; : >vmlinux; echo p:a vfs_read' 3>&- &
    echo earlier >out
    xr 2 lint vmlinux definitions -o out
    stderr_has 'cut short'
    assert_equal "$(cat out*)" earlier
}

@test "an interrupt is reported, ends the command by its signal and leaves the earlier file whole" {
    mkfifo list
    echo earlier >out
    # A shell has its background jobs ignore SIGINT.
    env --default-signal=INT "$XRESOLVE" "$KERNEL" -f list -o out 2>said 3>&- &
    local pid=$! status=0
    { echo vfs_read; kill -INT $pid; } >list
    wait $pid || status=$?
    assert_equal "$status $(cat said out*)" $'130 xresolve: error: interrupted\nearlier'
}

@test "a crash that is no lack of memory is not reported as one" {
    mkfifo list
    ulimit -c 0
    "$XRESOLVE" "$KERNEL" -f list 2>said 3>&- &
    local pid=$! status=0
    kill -ABRT $pid >list
    wait $pid || status=$?
    assert_equal "$status" 134
    run -1 grep memory said
}
