# Lines that work, but that are known to miss hits or add some.
load helper

NEW=$FIXTURES/check/new/vmlinux

@test "a spec that loses a site prints the others, and fails unless that is allowed" {
    xr 1 "$NEW" sock_touch
    output_is 'p:probe/sock_touch sock_touch+0'
    stderr_has '1 of 2 sites cannot be used'
    stderr_has '--allow partly-refused'
    xr 0 "$NEW" --allow partly-refused sock_touch
    output_is 'p:probe/sock_touch sock_touch+0'
    xr 1 "$NEW" --allow folded sock_touch
    xr 1 "$NEW" --force sock_touch
    xr 1 "$NEW" '?sock_touch'
}

@test "a glob, and the symbol alone, ask for no more than can be had" {
    xr 0 "$NEW" 'sock_touc[h]'
    xr 0 "$NEW" --no-inlines sock_touch
}

@test "an incomplete spec leaves the earlier output file alone" {
    echo earlier >out
    xr 1 "$NEW" -o out sock_touch
    assert_equal "$(cat out)" earlier
}

@test "an alternative that is whole wins over one that is not, which wins over none" {
    xr 0 "$NEW" 'sock_touch || inet_accept'
    output_is 'p:probe/sock_touch inet_accept+0'
    xr 0 "$NEW" --allow partly-refused 'sock_touch || inet_accept'
    output_is 'p:probe/sock_touch sock_touch+0'
    xr 1 "$NEW" 'e=nonesuch || sock_touch || nothing'
    output_is 'p:probe/e sock_touch+0'
}

@test "--allow takes the statuses of check in the main job too" {
    xr 0 "$NEW" --allow missing nonesuch inet_accept
    stderr_has "no function 'nonesuch'"
    xr 2 "$NEW" --allow nonsense inet_accept
    xr 2 funcs "$NEW" --allow missing
}

@test "JSON names the gap" {
    xr 1 "$NEW" --format json sock_touch
    assert_equal "$(jq -c '.specs[0] | [.failed, .gaps[].status]' <<<"$output")" '[true,"partly-refused"]'
}
