#!/usr/bin/env bats
# Runs the recipes of docs/farms.md. The scripts that they write are compared, never run.
load helper

# recipe LANGUAGE: the page's code block, in a farm of two devices.
recipe() {
    mkdir -p bin kernels/{gateway,switch} baselines
    ln -s "$XRESOLVE" bin/xresolve
    PATH=$PWD/bin:$PATH
    cp "$FIXTURES"/arm/{vmlinux,demo.ko} kernels/gateway
    cp "$FIXTURES"/mips/{vmlinux,demo.ko} kernels/switch
    printf '%s\n' 'vfs_read count' demo_read >probes.txt
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{//!p}" "$ROOT/docs/farms.md" >recipe
}

scripts_are_in() {
    for device in gateway switch; do
        xr 0 --format sh -f probes.txt kernels/$device
        assert_equal "$(cat "$1/$device.sh")" "$output"
    done
}

@test "make remakes only the device whose module changed" {
    recipe make
    unset MAKEFLAGS MAKELEVEL
    make -j 2 -f recipe
    scripts_are_in out
    touch -d tomorrow kernels/switch/demo.ko
    run make -n -f recipe
    output_has out/switch.sh
    output_lacks out/gateway.sh
}

@test "GNU parallel" {
    command -v parallel || skip "GNU parallel is not installed"
    recipe sh
    HOME=$PWD sh -e recipe
    scripts_are_in out
}

@test "the step of a CI matrix" {
    recipe yaml
    sed '1,/- run: |/d' recipe >step
    for device in gateway switch; do
        xr 0 check -f probes.txt --format json -o baselines/$device.json kernels/$device
        DEVICE=$device GITHUB_STEP_SUMMARY=summary bash -e step
    done
    scripts_are_in .
    echo nonesuch >>probes.txt
    DEVICE=switch GITHUB_STEP_SUMMARY=summary run -1 bash -e step
    output_has '::error file=probes.txt,line=3,'
    grep -qF '**missing**' summary
}
