"""A probe on a line records what the line begins with, which an unoptimised build of the program prints."""

import json
import random
import re
from pathlib import Path

import pytest
from harness import ROOT, Kernel, tool
from named_values import generate, value_of
from recorded import values_in
from test_hits import KERNELS, compiler, runtime_of

SOURCE = ROOT / "fixtures/hits/values.c"
BUILDS = {"gcc_O2": ("gcc", "-O2"), "gcc_Os": ("gcc", "-Os"), "clang_O2": ("clang", "-O2")}

KERNEL_FRAMES = {"arm": "-mapcs-frame -fno-omit-frame-pointer", "s390x": "-mpacked-stack -mbackchain -msoft-float",
                 "i386": "-mpreferred-stack-boundary=2", "x86_64": "-mno-red-zone -mno-sse"}


@pytest.mark.kernels(*KERNELS)
def test_a_line_records_the_values_that_it_begins_with(kernel: Kernel, tmp_path: Path) -> None:
    loader = "-Wl,--dynamic-linker=/lib/ld.so"
    tool(*compiler(kernel.arch, "gcc", False), "-DTRUTH", loader, SOURCE, "-o", tmp_path / "truth")
    asked = {number: text.split("AT(")[1].split(")")[0]
             for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.startswith("\tAT(")}
    lines = []
    for name, (family, level) in BUILDS.items():
        tool(*compiler(kernel.arch, family, False), "-g", level, loader, SOURCE, "-o", tmp_path / name)
        specs = [f"{name}_{number}=values.c:{number} value={text}" for number, text in asked.items()]
        run = kernel.resolve(specs, "--format", "json", "--target-path", f"/{name}", target=tmp_path / name,
                             status=(0, 1))
        lines += [site["definition"] for result in json.loads(run.stdout)["specs"] if not result["failed"]
                  for site in result["sites"]]

    files = {f"/{name}": tmp_path / name for name in ["truth", *BUILDS]} | runtime_of(kernel.arch)
    report = kernel.boot(lines, *kernel.true_stepping, files=files,
                         run=f"export LD_LIBRARY_PATH=/lib; /truth && /{' && /'.join(BUILDS)}")
    assert report["run_status"] == 0
    truth = {number: int(value) for number, _, value in map(str.split, report["run_output"].splitlines())}
    recorded = {probe["event"]: [values_in(row)["value"] for row in probe["trace"]] for probe in report["probes"]}
    assert recorded == {event: [truth[event.rpartition("_")[2]]] for event in recorded}
    # i386 keeps more in memory, and on MIPS a slot may write a register.
    assert len(recorded) >= (0.3 if kernel.arch in ("i386", "mips64el") else 0.4) * len(asked) * len(BUILDS)


@pytest.mark.kernels(*KERNELS)
def test_values_that_were_spilled_to_the_stack(kernel: Kernel, tmp_path: Path) -> None:
    source = SOURCE.with_name("spills.c")
    probed = [number for number, text in enumerate(source.read_text().splitlines(), 1) if "probed" in text]
    builds = {name: (family, [level]) for name, (family, level) in BUILDS.items()}
    builds["framed"] = ("gcc", ["-O2", "-fno-omit-frame-pointer"])
    builds["like_kernel"] = ("gcc", ["-O2", *KERNEL_FRAMES.get(kernel.arch, "-fomit-frame-pointer").split()])
    lines = []
    for name, (family, flags) in builds.items():
        tool(*compiler(kernel.arch, family, False), "-g", *flags, "-Wl,--dynamic-linker=/lib/ld.so", source,
             "-o", tmp_path / name)
        lines += kernel.resolve([f"{name}_{number}=spills.c:{number} $vars" for number in probed],
                                "--target-path", f"/{name}", target=tmp_path / name, status=(0, 1)).lines

    report = kernel.boot(lines, *kernel.true_stepping, run=f"export LD_LIBRARY_PATH=/lib; /{' && /'.join(builds)}",
                         files={f"/{name}": tmp_path / name for name in builds} | runtime_of(kernel.arch))
    recorded = {(probe["event"], name): value for probe in report["probes"] for row in probe["trace"]
                for name, value in values_in(row).items() if re.fullmatch(r"v\d+", name)}
    assert recorded == {(event, name): int(name[1:]) + 100 for event, name in recorded}
    assert len(recorded) > 24 * len(probed) and any(re.search(r"v\d+=[-+]\d+\(", line) for line in lines)


@pytest.mark.kernels("mips")
def test_no_line_records_what_a_delay_slot_has_changed(kernel: Kernel, tmp_path: Path) -> None:
    """Every mapping here can be read, and some written or run. do_mmap leaves `prot` as it is."""
    run = kernel.resolve(["entry=do_mmap prot", *(f"at{line}=do_mmap:{line} prot" for line in range(2, 180))],
                         "--format", "json", status=1)
    lines = [site["definition"] for spec in json.loads(run.stdout)["specs"] if not spec["failed"]
             for site in spec["sites"]]
    source, program = tmp_path / "maps.c", tmp_path / "maps"
    source.write_text("""#include <sys/mman.h>
        #include <fcntl.h>
        int main(void) { return !mmap(0, 1, PROT_READ, MAP_SHARED, open("/tmp/file", O_RDWR | O_CREAT, 0600), 0); }""")
    tool(*compiler("mips", "gcc", False), "-static", source, "-o", program)
    report = kernel.boot(lines, files={"/maps": program}, run="/maps")
    seen = [{values_in(row)["prot"] for row in probe["trace"]} for probe in report["probes"]]
    assert sum(map(bool, seen)) >= 3 and set().union(*seen) == {1, 3, 5}


@pytest.mark.kernels(*KERNELS)
def test_generated_programs_record_what_each_name_says(kernel: Kernel, seed: str, tmp_path: Path, figure) -> None:
    builds = BUILDS | {"gcc_O3": ("gcc", "-O3"), "clang_Os": ("clang", "-Os")}
    lines = []
    for name, (family, level) in builds.items():
        program = generate(random.Random(f"{seed} {kernel.arch} {name}"), 10)
        (tmp_path / f"{name}.c").write_text(program.text())
        tool(*compiler(kernel.arch, family, False), "-g", level, "-Wl,--dynamic-linker=/lib/ld.so",
             tmp_path / f"{name}.c", "-o", tmp_path / name)
        specs = [f"{name}_{function}={function} $params" for function in program.functions]
        specs += [f"{name}_{number}={name}.c:{number} $vars" for number in program.lines]
        lines += kernel.resolve(specs, "--target-path", f"/{name}", target=tmp_path / name, status=(0, 1)).lines

    report = kernel.boot(lines, *kernel.true_stepping, run=f"export LD_LIBRARY_PATH=/lib; /{' && /'.join(builds)}",
                         files={f"/{name}": tmp_path / name for name in builds} | runtime_of(kernel.arch))
    assert report["run_status"] == 0
    is_big_endian = (tmp_path / "gcc_O2").read_bytes()[5] == 2
    recorded = {(probe["event"], name, value, value_of(name, is_big_endian)) for probe in report["probes"]
                for row in probe["trace"] for name, value in values_in(row).items() if name != "i"}
    figure("values of generated programs", len(recorded))
    wrong = sorted(f"{event}: {name} is {value}" for event, name, value, want in recorded if value != want)
    assert not wrong, "\n".join(wrong)
    assert len(recorded) > 500


@pytest.mark.kernels("arm64")
def test_no_parameter_is_read_after_lifted_arithmetic_has_used_it_up(kernel: Kernel, tmp_path: Path) -> None:
    """With this seed, clang -Os computes `w51 >> 32 ^ w51` in w51's register, ahead of the loop that needs it."""
    test_generated_programs_record_what_each_name_says(kernel, "8", tmp_path, lambda name, count: None)
