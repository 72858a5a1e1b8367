"""A parameter at its function's entry is what the caller passed, whichever file describes it."""

import re

import pytest
from harness import Kernel, tool


def fetches(kernel: Kernel, functions: list[str], *options, target=None) -> dict[str, dict[str, str]]:
    """Where each function's parameters are read, if it has one site."""
    specs = [f"f{number}={function} $params" for number, function in enumerate(functions)]
    found: dict[str, list[dict[str, str]]] = {}
    for line in kernel.resolve(specs, "--no-inlines", "-q", *options, target=target, status=(0, 1)).lines:
        number = int(re.match(r"p:probe/f(\d+)", line)[1])
        found.setdefault(functions[number], []).append(dict(word.split("=") for word in line.split()[2:]))
    return {function: sites[0] for function, sites in found.items() if len(sites) == 1}


@pytest.mark.kernels("arm64-7.3", "ppc64le-7.2", "s390x-7.2", "riscv64-7.2")
def test_a_first_statement_does_not_change_what_is_recorded(kernel: Kernel) -> None:
    """These begin with `data = data->parent_data`, or with a loop that does. The register is the psABI's."""
    register = {"arm64": "%x0", "ppc64le": "%gpr3", "s390x": "%r2", "riscv64": "%a0"}[kernel.name.split("-")[0]]
    found = fetches(kernel, ["irq_chip_set_parent_state", "__irq_get_irqchip_state", "irq_chip_retrigger_hierarchy"])
    assert found and {words["data"] for words in found.values()} == {f"{register}:x64"}


@pytest.mark.kernels("x86_64-5.10", "x86_64-6.12", "arm64")
def test_btf_gives_no_function_the_prototype_of_a_namesake(kernel: Kernel) -> None:
    names = sorted({name for _, kind, name in kernel.symbols if kind in "tT" and re.fullmatch(r"[a-z]\w*", name)
                    and not name.startswith("sys_")})
    by_btf, by_dwarf = fetches(kernel, names, target=kernel.folder / "image"), fetches(kernel, names)
    both = [name for name in by_btf if by_dwarf.get(name)]
    assert len(both) > 0.9 * len([name for name in by_dwarf if by_dwarf[name]])
    assert [(name, parameter) for name in both for parameter, fetch in by_btf[name].items()
            if by_dwarf[name].get(parameter, fetch).split(":")[0] != fetch.split(":")[0]] == []


@pytest.mark.kernels("arm", "ppc64le")
def test_a_system_calls_parameters_lie_alike_without_types(kernel: Kernel, tmp_path) -> None:
    calls = ["sys_pread64", "sys_fallocate", "sys_readahead", "sys_kill", "sys_lseek", "sys_fchmod"]
    bare = tmp_path / "vmlinux"
    tool("llvm-objcopy-19", "--strip-debug", "--remove-section=.BTF", kernel.vmlinux, bare)
    by_dwarf = fetches(kernel, calls)
    assert len(by_dwarf) == len(calls) and fetches(kernel, calls, target=bare) == by_dwarf


@pytest.mark.kernels("x86_64-6.12")
def test_a_namesake_next_door_gets_a_note(kernel: Kernel) -> None:
    """block/bsg.c inlines its bsg_timeout(bd, hdr), and block/bsg-lib.c has the symbol, which takes a request."""
    said = {name: kernel.resolve([f"{name} $params"], target=kernel.folder / "image").stderr
            for name in ("bsg_timeout", "vfs_read")}
    assert [name for name in said if "that one's prototype" in said[name]] == ["bsg_timeout"]
