#!/usr/bin/env bats
# The expected statuses follow from the comments in fixtures/kernel and fixtures/check.
load helper

KERNEL=$FIXTURES/x86_64/vmlinux
OLD=$FIXTURES/check/old/vmlinux
NEW=$FIXTURES/check/new/vmlinux
DRIFT=$ROOT/tests/cli/data/drift.txt

list() {
    printf '%s\n' "$@" >list
}

statuses_are() {
    assert_equal "$(grep -v '^#' <<<"$output" | cut -f 1 | xargs)" "$*"
}

# gives EXIT_STATUS SPEC STATUSES TARGET_AND_OPTIONS...
gives() {
    list "$2"
    xr "$1" check -f list "${@:4}"
    statuses_are "$3"
}

passes_schema() {
    python3 -c 'import json, sys, jsonschema; jsonschema.validate(*(json.load(open(p)) for p in sys.argv[1:]))' \
        "$1" "$ROOT/docs/check.schema.json"
}

@test "each status of a target on its own, and whether it fails" {
    gives 0 'vfs_read count' '' "$KERNEL"
    gives 1 'vfs_raed' missing "$KERNEL"
    output_has 'may now be vfs_read'
    gives 1 'vfs_read nonesuch' missing "$KERNEL"
    output_lacks 'may now be'
    gives 1 'vfs_read file->nonesuch' missing "$KERNEL"
    gives 1 'do_trap' refused "$KERNEL"
    gives 1 'vfs_read+' invalid "$KERNEL"
    gives 0 'rw_verify_area' inlined "$KERNEL"
    gives 1 'rw_verify_area%return' inlined "$KERNEL"
    gives 0 'finish_task_switch' cloned "$KERNEL"
    gives 0 't_show' ambiguous "$KERNEL"
    gives 0 'vfs_[rc]*' '' "$KERNEL"
    gives 1 'sock_touch' 'partly-refused partly-inlined' "$NEW"
    gives 0 'sock_touch' 'partly-refused partly-inlined' --allow partly-refused "$NEW"
    gives 1 'sock_touch%return' partly-inlined "$NEW"
    gives 0 'sock_touch%return' partly-inlined --no-inlines "$NEW"
    gives 1 'sock_scale factor' 'arg-unavailable inlined' "$NEW"
}

@test "a row has five fields, and one bad line hides no other" {
    list '# comment' 'vfs_read+' '' $'do_trap \t' vfs_read nonesuch
    xr 1 check -f list --target "box=$KERNEL"
    assert_equal "$(cut -f 1-4 <<<"$output")" "$(printf '%s\n' $'invalid\tbox\tlist:2\tvfs_read+' \
        $'refused\tbox\tlist:4\tdo_trap' $'missing\tbox\tlist:6\tnonesuch' \
        '# failed: 4 specs on 1 target, 3 failures (1 ok, 1 invalid, 1 missing, 1 refused)')"
}

@test "unverified is said once for a target, and fails with --strict" {
    list vfs_read vfs_write
    xr 0 check -f list --arch x86_64 "$FIXTURES/x86_64/System.map"
    statuses_are unverified
    xr 1 check -f list --strict --arch x86_64 "$FIXTURES/x86_64/System.map"
    xr 0 check -f list --strict --allow unverified --arch x86_64 "$FIXTURES/x86_64/System.map"
}

@test "optional lines and alternatives" {
    gives 0 '?nonesuch' missing --fail-on missing "$KERNEL"
    gives 1 '?do_trap' refused "$KERNEL"
    gives 0 'nonesuch || do_trap || vfs_read' '' "$KERNEL"
    stderr_has 'using vfs_read'
}

@test "an empty list does not pass in silence" {
    gives 0 '# nothing' '' "$KERNEL"
    stderr_has 'no spec'
}

@test "--fail-on and --allow" {
    gives 1 t_show ambiguous --fail-on cloned,ambiguous "$KERNEL"
    gives 0 do_trap refused --allow 'missing, refused' "$KERNEL"
    xr 2 check -f list --allow refuse "$KERNEL"
    stderr_has "'refuse'"
    xr 2 check -f list --allow refused --fail-on refused "$KERNEL"
    xr 2 check -f list --format sh "$KERNEL"
}

@test "signatures are compared even if nothing is fetched, and then do not fail" {
    gives 0 inet_accept signature-changed --baseline "$OLD" "$NEW"
    output_has 'was int inet_accept(struct sock *sk, int flags, int *err, _Bool kern), now int inet_accept(struct sock *sk, struct accept_arg *arg)'
    gives 1 'inet_accept sk' signature-changed --baseline "$OLD" "$NEW"
    gives 1 'inet_accept %si' signature-changed --baseline "$OLD" "$NEW"
    gives 1 'inet_accept flags' 'missing signature-changed' --baseline "$OLD" "$NEW"
    gives 0 sock_copy signature-changed --baseline "$OLD" "$NEW"
    output_has 'to moved from position 1 to 2'
    gives 0 sock_error '' --baseline "$OLD" "$NEW"
    gives 0 'inet_accept flags || inet_accept arg->flags' '' --baseline "$OLD" "$NEW"
}

@test "members that change type or move" {
    gives 1 'sock_error sk->sk_err' 'type-changed field-moved' --baseline "$OLD" "$NEW"
    output_has 'sk_err in struct sock: was int, now unsigned int'
    output_has 'was at byte 4, now at byte 16'
    gives 0 'sock_error sk->sk_drops' '' --baseline "$OLD" "$NEW"
}

@test "inlining and clones stand beside the baseline's" {
    gives 0 do_wakeup inlined --baseline "$OLD" "$NEW"
    output_has 'was out of line, now only inlined'
    gives 0 check_call cloned --baseline "$OLD" "$NEW"
    output_has 'was out of line, now cloned'
}

@test "a function that is new in the file outranks a nearer name that was there before" {
    gives 1 security_map_alloc missing --baseline "$OLD" "$NEW"
    output_has 'may now be security_map_initialize (new in fs/drift.c, same signature)'
    output_lacks security_map_free
}

@test "line tables tell that a line is another statement" {
    gives 0 sock_error:3 '' --baseline "$OLD" "$NEW"
    gives 0 sock_close:5 line-changed --baseline "$OLD" "$NEW"
    output_has 'seems to be at sock_close:6'
}

@test "sources tell what line tables cannot" {
    list sock_error:3
    xr 0 check -f list -s "$ROOT/fixtures/check/old" --format json -o old.json "$OLD"
    xr 0 check -f list --baseline old.json "$NEW"
    statuses_are ''
    xr 0 check -f list -s "$ROOT/fixtures/check/new" --baseline old.json "$NEW"
    statuses_are line-changed
    output_has 'now return sk->sk_err + sk->sk_drops + size;'
}

@test "a saved report gives the same bytes as its kernel, in every format" {
    xr 0 check -f "$DRIFT" --format json -o old.json "$OLD"
    gzip -k old.json
    for format in text json junit markdown github; do
        xr 1 check -f "$DRIFT" --format $format --baseline "$OLD" "$NEW"
        from_kernel=$output
        xr 1 check -f "$DRIFT" --format $format --baseline old.json "$NEW"
        assert_equal "$output" "$from_kernel"
    done
    xr 1 check -f "$DRIFT" --format github --baseline old.json.gz "$NEW"
    assert_equal "$output" "$from_kernel"
    xr 1 check -f "$DRIFT" --format github --baseline - "$NEW" < <(printf '\xef\xbb\xbf\r\n'; sed 's/$/\r/' old.json)
    assert_equal "$output" "$from_kernel"
}

@test "a report of format version 1 still serves" {
    xr 1 check -f "$DRIFT" --baseline "$ROOT/tests/cli/data/drift-version-1.json" "$NEW"
    statuses_are signature-changed signature-changed type-changed field-moved missing inlined cloned line-changed missing
    output_has 'security_map_initialize (new in'
}

@test "a report that is newer, damaged or of another kind is refused" {
    saved=$ROOT/tests/cli/data/drift-version-1.json
    refused() {
        xr 2 check -f "$DRIFT" --baseline bad.json "$NEW"
        stderr_has bad.json
        stderr_has "$1"
    }
    sed 's/"version": 1/"version": 2/' "$saved" >bad.json
    refused 'format version 2'
    head -c 500 "$saved" >bad.json
    refused 'damaged JSON'
    sed 's/"bit_offset": 32/"bit_offset": "32"/' "$saved" >bad.json
    refused bit_offset
    "$XRESOLVE" --format json "$OLD" sock_copy >bad.json
    refused 'check --format json'
}

@test "a spec that the saved report lacks" {
    list 'sock_error   sk'
    xr 0 check -f list --format json -o old.json "$OLD"
    gives 0 $'?sock_error\tsk' '' --baseline old.json "$NEW"
    gives 0 vfs_read no-baseline --baseline old.json "$NEW"
}

@test "a baseline of another architecture does not pass in silence" {
    gives 0 vfs_read '' --baseline "$KERNEL" "$KERNEL"
    stderr_is_empty
    xr 0 check -f list --baseline "$KERNEL" "$FIXTURES/arm/vmlinux"
    stderr_has 'the baseline is for x86_64 and the target for arm'
}

@test "a fleet matches its report by label" {
    list inet_accept
    xr 0 check -f list --format json -o fleet.json --target "a=$OLD" --target "b=$NEW"
    xr 0 check -f list --baseline fleet.json --target "b=$NEW" --target "a=$NEW" --target "c=$NEW"
    assert_equal "$(grep -v '^#' <<<"$output" | cut -f 1,2)" $'signature-changed\ta\nno-baseline\tc'
    xr 2 check -f list "$NEW" "$NEW"
}

@test "a mixed fleet gets a matrix, and an unreadable target hides no other" {
    list vfs_read do_wakeup
    xr 2 check -f list --target "new=$NEW" --target gone=nonesuch --target "s390=$FIXTURES/s390x/System.map" --arch s390x
    output_has '# spec       new      gone         s390
# vfs_read   ok       unreadable!  unverified
# do_wakeup  inlined  unreadable!  missing!'
    stderr_has nonesuch
}

@test "the same bytes for every -j" {
    xr 1 check -f "$DRIFT" -j 1 --format json "$FIXTURES"/{arm,mips,ppc64,s390x,check/new}/vmlinux
    serial=$output
    xr 1 check -f "$DRIFT" -j 4 --format json "$FIXTURES"/{arm,mips,ppc64,s390x,check/new}/vmlinux
    assert_equal "$output" "$serial"
}

@test "--depfile names the list, the target and the baseline" {
    list vfs_read
    xr 0 check -f list --baseline "$OLD" -o report --depfile report.d "$NEW"
    for input in list "$OLD" "$NEW"; do grep -qF "$input" report.d; done
}

@test "a terminal gets colour, unless NO_COLOR is set" {
    on_terminal() {
        python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$XRESOLVE" check -q -f list --baseline "$OLD" "$NEW" </dev/null
    }
    list inet_accept
    output=$(NO_COLOR='' on_terminal)
    output_has $'\e[33msignature-changed'
    output=$(NO_COLOR=1 on_terminal)
    output_lacks $'\e'
    output_matches '^ +was  int inet_accept'
}

@test "awkward text stays text in every format" {
    # shellcheck disable=SC2016  # it must not be expanded
    spec='a"b'\''$(id)<c>&]]>|`%0A' name=$'l,i:s"t<\n\e[1m\xff'
    printf '%s\n' "$spec"$'\x01\xff' 'vfs_read s=\"<&>"' >"$name"
    cp "$KERNEL" "$name.elf"
    for format in text json junit markdown github; do
        xr 2 check -f "$name" --format $format "$name.elf" "$name.gone"
        printf '%s\n' "$output" >$format
        assert_equal "$(LC_ALL=C tr -d '\t\n -~' <$format)" ''
    done
    passes_schema json
    python3 - "$spec" <<'END'
import json, sys
from xml.etree import ElementTree
spec, label = sys.argv[1] + r"\x01\xff", r'l,i:s"t<\x0a\x1b[1m\xff.elf'
target = json.load(open("json"))["targets"][0]
assert (target["label"], target["specs"][0]["spec"]) == (label, spec)
readable, gone = ElementTree.parse("junit").getroot()
assert readable.attrib == {"name": label, "tests": "2", "failures": "1", "errors": "0", "skipped": "0"}
assert gone.find("testcase/error").get("type") == "unreadable"
assert [(case.get("name"), len(case.findall("failure"))) for case in readable] == [(spec, 1), ('vfs_read s=\\"<&>"', 0)]
END
    assert_equal "$(grep -v '^#' text | awk -F '\t' '{ print NF }' | xargs)" '5 5'
    grep -qF '::error file=l%2Ci%3As"t<\x0a\x1b[1m\xff,line=1,title=' github
    grep -qF '`%250A' github
    grep -qF '&lt;c&gt;&amp;\]\]&gt;\|\`' markdown
}

@test "JSON with every kind of drift passes its schema" {
    xr 1 check -f "$DRIFT" --format json --baseline "$OLD" -o new.json "$NEW"
    passes_schema new.json
}

@test "the main job's warnings are given too, but not for a baseline" {
    gives 0 demo_init '' "$FIXTURES/arm/demo.ko" --with "$FIXTURES/arm/vmlinux"
    stderr_has "before loading"
    cp "$FIXTURES"/arm/{vmlinux,demo.ko} "$(mktemp -d old.XXXX)"
    gives 0 '?demo_init' missing --allow missing --baseline old.* "$KERNEL"
    stderr_lacks "before loading"
}

@test "a pointer that must say where it points fails, as in the main job" {
    gives 1 'vfs_write buf:string' arg-unavailable "$FIXTURES/s390x/vmlinux"
}

@test "a list that the kernel has no room for fails, as in the main job" {
    # arch/s390/kernel/kprobes.c has one page of 6-byte slots. Only a probe on an ftrace site needs none.
    slots=$((4096 / 6))
    {
        printf '%s\n' '.text' '.globl _stext, _etext, long_run' _stext: '.type long_run, @function' long_run:
        printf '%s\n' ".rept $((slots + 8))" 'lr %r1, %r2' .endr 'br %r14' '.size long_run, . - long_run' _etext:
        printf '%s\n' .data '.globl linux_banner' 'linux_banner: .asciz "Linux version 6.1.0 (a@b) (gcc) #1\n"'
    } >kernel.s
    clang-19 --target=s390x-linux-gnu --ld-path=ld.lld-19 -nostdlib -static -e long_run kernel.s -o vmlinux
    seq -f 'long_run+%g' 8 2 $((8 + 2 * slots)) >list
    last=long_run+$((8 + 2 * slots))
    for format in text sh; do
        xr 1 --format $format -k vmlinux -f list
        stderr_has "list:$((slots + 1)): $last: the target cannot hold"
        assert_equal "$(grep -c '^p:' <<<"$output")" $slots
        output_lacks "$last"
    done
    xr 1 --force -k vmlinux -f list
    output_has "$last"
    xr 1 check -f list -k vmlinux
    output_matches "^refused.*list:$((slots + 1)).*cannot hold all these lines"
    sed -i 1d list
    xr 0 check -f list -k vmlinux --strict --allow unverified
}

@test "a clash of event names is the detail, even if the function is missing" {
    gives 1 $'e=vfs_read\ne=nonesuch' invalid "$KERNEL"
    output_has 'probe/e is already asked for'
}

@test "one piped report serves every target" {
    list inet_accept
    xr 0 check -f list --format json -o old.json "$OLD"
    xr 0 check -f list --baseline - --target "a=$NEW" --target "b=$NEW" <old.json
    statuses_are signature-changed signature-changed
    xr 0 check -f list --baseline <(cat old.json) --target "a=$NEW" --target "b=$NEW" --arch x86_64
    statuses_are signature-changed signature-changed
}

@test "-o may replace the saved report that was the baseline, but not a kernel" {
    list inet_accept
    cp "$OLD" old
    xr 2 check -f list --format json --baseline old -o old "$NEW"
    cmp old "$OLD"
    xr 0 check -f list --format json -o saved.json old
    xr 2 check -f list --baseline saved.json -o report --depfile saved.json "$NEW"
    xr 0 check -f list --format json --baseline saved.json -o saved.json "$NEW"
    grep -q accept_arg saved.json
}

@test "a filter's test of an enum fails where an enumerator of both builds changes sides" {
    local name test want
    for name in 'old LOST = -1, IDLE, BUSY, DEAD = 4, GONE' 'new LOST = -1, BUSY, IDLE, DEAD = 8, GONE, FRESH = -2'; do
        echo "enum state { ${name#* } }; int _start(enum state state) { return state; }" >a.c
        x86_64-linux-gnu-gcc -g -O1 -nostdlib -static a.c -o "${name%% *}"
    done
    while read -r want test; do
        list "_start state if state $test"
        xr "$want" check -f list --baseline old new
        ((!want)) || statuses_are type-changed
    done <<'END'
1 == 1
1 != 0
0 == -1
0 < 0
1 <= 0
0 > 2
0 >= 4
1 > 6
1 & 4
0 & 64
END
}
