# scripts/check-layers must catch each kind of fault that it is there for.
load helper

# layers STATUS FILE TEXT
layers() {
    mkdir -p arch resolver/{base,object,probe,cli}
    touch arch/abi.h resolver/{xresolve,base/text,probe/spec,cli/options}.h
    echo "$3" >"$2"
    run "-$1" "$ROOT/scripts/check-layers" "$2"
}

@test "a layer includes its own headers, lower ones and the public one" {
    layers 0 resolver/probe/a.c $'#include "spec.h"\n#include "arch/abi.h"\n#include "base/text.h"'
    layers 0 resolver/cli/a.c $'#include "cli/options.h"\n#include "xresolve.h"'
}

@test "an include of a higher layer is a fault, however it is spelt" {
    layers 1 resolver/object/a.c '#include "probe/spec.h"'
    output_is "resolver/object/a.c:1: object may not include probe/spec.h"
    layers 1 resolver/object/a.c '#include "../probe/spec.h"'
    layers 1 resolver/cli/a.c '#include "base/text.h"'
}

@test "only arch/ tests the machine" {
    layers 0 arch/a.c 'if (machine == EM_ARM)'
    layers 0 resolver/object/a.c '/* as for EM_ARM */'
    layers 1 resolver/object/a.c 'if (machine == EM_ARM)'
    layers 1 resolver/probe/a.c 'if (!strcmp(abi->name, "arm"))'
}

@test "libdw stays below the sites" {
    local use
    for use in '#include <elfutils/libdw.h>' '#include <dwarf.h>' '#include "raw_dwarf/libdw_die.h"' 'Dwarf_Die die;' \
        'Dwarf *handle;' 'dwarf_tag(&die);' 'tag == DW_TAG_variable' 'xr_dw_name(&die)'; do
        layers 1 resolver/probe/a.c "$use"
        output_has 'probe may not use libdw'
    done
    layers 0 resolver/object/a.c 'Dwarf_Die die;'
    layers 0 resolver/probe/a.c 'xr_dwarf_of(target, &dwarf); /* not dwarf_begin() */'
}
