"""A guest makes every harmless system call by its number, and sys_NAME fires once for it, with its arguments."""

import bisect
import re
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import FIXTURES, Kernel, kernel_names, tool
from recorded import values_in

# Debian's linux-libc-dev-*-cross, and the compiler's target. LoongArch has the generic calls, as riscv64 does.
TRIPLETS = {
    "x86_64": "x86_64-linux-gnu", "i386": "i686-linux-gnu", "arm64": "aarch64-linux-gnu", "arm": "arm-linux-gnueabihf",
    "ppc64le": "powerpc64le-linux-gnu", "ppc64": "powerpc64-linux-gnu", "ppc32": "powerpc-linux-gnu",
    "s390x": "s390x-linux-gnu", "mips64el": "mips64el-linux-gnuabi64", "mips": "mips-linux-gnu",
    "riscv64": "riscv64-linux-gnu", "loongarch64": "riscv64-linux-gnu",
}
# These end, copy, block or disturb the program whatever their arguments are. The last are no calls.
HARMFUL = re.compile(r"exit(_group)?|v?fork|clone|pause|sigsuspend|(rt_)?sigreturn|vhangup|swapcontext|switch_endian|"
                     r"sys_debug_setcontext|syscall|syscalls|arch_specific_syscall|(unused|reserved)\d+|"
                     r"riscv_.*|[A-Z].*|.*_Linux.*")


def call_numbers(kernel: Kernel) -> dict[str, int]:
    """From the uapi headers. Of two names for one number, the first stands."""
    triplet = TRIPLETS[kernel.arch]
    cpp = ("clang-19", f"--target={triplet}", "-nostdinc", f"-I/usr/{triplet}/include", "-include", "asm/unistd.h",
           "-E", "-P", "-xc", "-")
    names = [name for name in re.findall(r"(?m)^#define __NR_(\w+) ", tool(*cpp, "-dM", stdin=""))
             if not HARMFUL.fullmatch(name)]
    sums = tool(*cpp, stdin="".join(f"@ __NR_{name}\n" for name in names)).split("@")[1:]
    numbers = {sum(int(term, 0) for term in re.findall(r"\w+", terms)): name
               for name, terms in sorted(zip(names, sums, strict=True), reverse=True)}
    return {name: number for number, name in sorted(numbers.items())}


def arguments(number: int, word_size: int) -> list[int]:
    """All differ. None is a valid pointer, descriptor or set of flags, or negative as a narrower type."""
    high = 0x71 << 32 if word_size == 8 else 0
    return [high * position | 0x5a000000 | number % 1000 << 14 & 0xff0000 | position << 12 | number % 1000 << 1 | 1
            for position in range(1, 7)]


def are_arguments(named: list[object], words: list[int], word_size: int) -> bool:
    """Each is its word, or the low part of it. Only a 32-bit ABI has values of two words, after a gap on some."""
    if word_size == 4 and any(isinstance(value, int) and value >> 32 for value in named):
        halves = [half for value in named if isinstance(value, int) for half in divmod(value, 1 << 32) if half]
        return len(set(halves)) == len(halves) and set(halves) <= set(words)
    return all(value in (word, word & 0xffffffff, word & 0xffff) for value, word in zip(named, words, strict=False))


@pytest.mark.kernels(*(name for name in kernel_names() if name != "riscv64"))  # which records no kprobe event
def test_sweep(kernel: Kernel, tmp_path: Path, figure: Callable[[str, object], None]) -> None:
    with kernel.vmlinux.open("rb") as file:
        header = file.read(6)
    word_size, big_endian = 4 * header[4], header[5] == 2
    numbers = call_numbers(kernel)
    assert len(numbers) > 280
    words = " ".join(f"w{position}=$arg{position}" for position in range(1, 7))
    run = kernel.resolve((f"call_{name}=sys_{name} {words} $params" for name in numbers), status=(0, 1))
    errors = dict(re.findall(r"error: .*? call_(\w+)=.*?\$params: (.*)", run.stderr))
    absent = set(re.findall(r"call_(\w+)=.*(?:lacks the system call|no system call of)", run.stderr))
    unprobed = {name for name, why in errors.items() if re.match("refused|unsafe", why)}
    # gcc leaves no DWARF for a function that it folded and then inlined again.
    nameless = {name for name, why in errors.items() if "DWARF does not describe" in why}
    # The C library may go round these; the sweep does not.
    multiplexed = {name for name, why in errors.items() if "the C library may make this call" in why}
    assert {name: why for name, why in errors.items() if name not in absent | unprobed | nameless | multiplexed} == {}
    assert len(nameless) <= 3
    lines = run.lines + [kernel.resolve([f"call_{name}=sys_{name} {words}"]).stdout.strip() for name in nameless]

    (tmp_path / "calls").write_bytes(b"".join(
        word.to_bytes(word_size, "big" if big_endian else "little")
        for number in numbers.values() for word in (number, *arguments(number, word_size))))
    report = kernel.boot(
        lines, run="/sweep </calls; cd /sys/kernel/tracing; echo 0 >tracing_on; echo; grep sweep- trace",
        files={"/sweep": FIXTURES / "values" / kernel.arch / "syscall_sweep", "/calls": tmp_path / "calls"})
    assert [probe["definition"] for probe in report["probes"] if not probe["accepted"]] == []
    results, _, trace = report["run_output"].partition("\n")
    exists = {name for name, result in zip(numbers, results, strict=True) if result == "y"}
    assert absent & exists == set()

    # What has no argument of the sweep's is the shell's, before the exec, or the program's own reading and writing.
    events = [(name, values_in(row)) for name, row in re.findall(r": call_(\w+): (.*)", trace)]
    passed = {arguments(number, word_size)[0] for number in numbers.values()}
    marked = [index for index, (_, values) in enumerate(events) if values["w1"] in passed]
    events = events[marked[0]:marked[-1] + 1]
    # The stand-in for an absent call, such as ppc64's select, fires along with the call whose entry it is.
    events = [(name, values) for name, values in events if name not in absent]
    assert [name for name, _ in events] == [name for name in numbers if name not in absent | unprobed]
    for name, values in events:
        want = arguments(numbers[name], word_size)
        got = list(values.values())
        assert got[:6] == want and are_arguments(got[6:], want, word_size), f"{name}: {values}"
    assert len(events) > len(numbers) / 2
    figure("calls", {"made": len(numbers), "fired once": len(events), "absent": len(absent), "refused": len(unprobed),
                     "named arguments": sum(len(values) - 6 for _, values in events)})


def test_lesser_files_give_the_same_entries(kernel: Kernel) -> None:
    address = {name: address for address, _, name in kernel.symbols}
    starts = sorted(address.values())

    def function_at(place: str) -> int:
        name, _, offset = place.partition("+")
        return starts[bisect.bisect(starts, address[name] + int(offset)) - 1] if name == "_stext" else address[name]

    def entries(file: Path) -> dict[str, int]:
        lines = kernel.resolve(specs, "--force", "--arch", kernel.arch, target=file, status=(0, 1)).lines
        return {line.split()[0]: function_at(line.split()[1]) for line in lines}

    specs = [f"sys_{name}" for name in call_numbers(kernel)]
    assert entries(kernel.vmlinux) == entries(kernel.system_map) == entries(kernel.image)


@pytest.mark.kernels("x86_64-6.12", "arm64-7.3")
def test_exec_overwrites_the_arguments_that_its_return_would_read(kernel: Kernel) -> None:
    assert "entry" in kernel.resolve(["sys_execve%return filename"], status=1).stderr
    [entry] = kernel.resolve(["sys_execve argv"]).lines
    [back] = kernel.resolve(["sys_execve%return"]).lines
    fetch = re.sub(r"\(.*\)", "($arg1)", entry.split()[2])
    report = kernel.boot([entry, f"{back} {fetch}"], run="/bin/busybox true")
    before, after = (probe["trace"] for probe in report["probes"])
    assert before and {row.rpartition("=")[2] for row in before}.isdisjoint(row.rpartition("=")[2] for row in after)


@pytest.mark.kernels("s390x")
def test_a_folded_entry_for_older_programs_spoils_only_the_functions_that_it_inlines(kernel: Kernel) -> None:
    """gcc copies fsync's entry for 31-bit programs, and gives the copy no DWARF."""
    assert "__s390_sys_fsync" in kernel.resolve(["vfs_fsync"], status=1).stderr
    report = kernel.boot(kernel.resolve(["sys_fsync", "sys_fsync:2"]).lines, *kernel.true_stepping,
                         run="for n in 1 2 3; do dd if=/dev/null of=/synced conv=fsync; done")
    entry, line = (probe["hits"] for probe in report["probes"])
    assert entry == line >= 3
