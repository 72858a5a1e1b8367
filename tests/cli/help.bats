#!/usr/bin/env bats
# The pages of `xresolve help`. manual.bats runs their examples.
# shellcheck disable=SC2086  # the main job's command is no word at all
load helper
load help_helper

@test "each command has a page of its own, by either spelling" {
    xr 0 help
    overview=$output
    assert_equal "$("$XRESOLVE" --help)" "$overview"
    for command in $(commands); do
        [[ $overview == *" xresolve $command "* ]]
        xr 0 help "$command"
        output_matches "^Usage: xresolve $command "
        output_matches "^  (.* \| )?xresolve $command "
        assert_equal "$("$XRESOLVE" "$command" --help)" "$output"
        ((${#lines[@]} <= 40))
        output_lacks 'print kprobe or uprobe definition lines'
    done
}

# takes COMMAND OPTION
takes() {
    [[ $("$XRESOLVE" $1 "$2" 1 2>&1) != *'error: '*@(unknown option|cannot be combined|applies to)* ]]
}

@test "the options of each page are the ones that its command takes" {
    for command in '' $(commands); do
        taken=$(for option in $(long_options); do if takes "$command" "$option"; then echo "$option"; fi; done)
        assert_equal "$command: $("$XRESOLVE" help $command | options_in)" "$command: $taken"
    done
}

@test "the formats of each page are the ones that its command takes" {
    local -A operands=([main]=vfs_read [check]='-D vfs_read' [lint]=- [lines]=vfs_read [vars]=vfs_read [where]=vfs_read)
    formats() { "$XRESOLVE" help $1 | sed -nE 's/^  --format FORMAT +//p' | sed 's/,//g; s/ or / /' | xargs -n 1; }
    all=$(for command in '' $(commands); do formats "$command"; done | sort -u)
    for command in '' $(commands); do
        taken=$(for format in $all; do
            "$XRESOLVE" $command "$FIXTURES/x86_64/vmlinux" ${operands[${command:-main}]:-} --format "$format" \
                </dev/null 2>&1 | grep -q "no format '" || echo "$format"
        done)
        assert_equal "$command: $(formats "$command" | sort)" "$command: $taken"
    done
}
