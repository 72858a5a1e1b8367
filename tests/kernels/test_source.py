"""Probing by source on real kernels: inlined copies, lines, split functions and debug files."""

import json
import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pytest
import source_oracle as oracle
from harness import BUILD, PEER_SAMPLE, Kernel, tool, xresolve
from source_oracle import Die, Symbols, source_name

Figure = Callable[[str, object], None]
Site = dict[str, Any]

# An entry probe moves past a global entry or an ftrace site.
LONGEST_INSTRUCTION = 15
MAX_MOVE = 16
MOVED = "probed elsewhere in the same caller"
PAST_SLOT = "behind an instruction that a delay slot repeats"
REPEAT = "another site in a caller that has a copy"


@dataclass
class Binary:
    path: Path
    symbols: Symbols
    is_module: bool

    def sites(self, specs: Iterable[str]) -> dict[str, list[Site]]:
        """Every site of each spec, refused ones too, with its address as LLVM's tools have it."""
        run = xresolve("--format=json", "--force", "-f", "-", self.path, stdin="\n".join(specs),
                       status=(0, 1))
        found = {spec["spec"]: spec["sites"] for spec in json.loads(run.stdout)["specs"]}
        for site in (site for sites in found.values() for site in sites):
            if self.is_module:
                name, _, offset = site["place"].partition(":")[2].partition("+")
                site["at"] = self.symbols.named[name][0] + int(offset)
            else:
                site["at"] = int(site["address"], 16)
        return found

    def stands_for(self, site: Site, address: int) -> bool:
        """Whether the site is at this address, or both are at the start of one function."""
        return site["at"] == address or any(
            0 <= site["at"] - start <= MAX_MOVE and 0 <= address - start <= 8
            for start in self.symbols.named.get(site["symbol"], []))


def vmlinux_of(kernel: Kernel) -> Binary:
    return Binary(kernel.vmlinux, Symbols(kernel.symbols), False)


def modules_of(kernel: Kernel) -> list[Binary]:
    paths = [path for name in ("loop", "nf_conntrack") for path in kernel.folder.glob(f"debug/{name}.ko")]
    return [Binary(path, oracle.symbols_of_module(path), True) for path in paths]


def sample(rng: random.Random, population: Iterable[Any], count: int) -> list[Any]:
    items = sorted(population)
    return rng.sample(items, min(count, len(items)))


# ---- Functions ----

@dataclass
class Functions:
    binary: Binary
    only_inlined: list[str]
    instances: dict[str, list[Die]]
    sites: dict[str, list[Site]]


def sample_functions(binary: Binary, rng: random.Random) -> Functions:
    # `sys_NAME` means a system call's entry, whatever has that name.
    with_symbols = {name for name in binary.symbols.source_names
                    if re.fullmatch(r"(?!sys_|__pfx_|__cfi_)[A-Za-z_]\w*", name)}
    inlined = sample(rng, oracle.only_inlined_names(binary.path, binary.symbols, rng), 100)
    names = inlined + sample(rng, with_symbols, 200)
    instances: dict[str, list[Die]] = {name: [] for name in names}
    seen = set()
    for die in oracle.dump_dies(binary.path, "--show-parents", *(f"--name={name}" for name in names)):
        if die.name in instances and die.entry is not None and die.offset not in seen:
            seen.add(die.offset)
            instances[die.name].append(die)
    return Functions(binary, inlined, instances, binary.sites(names))


@pytest.fixture(scope="module")
def functions(kernel: Kernel, seed: str) -> Functions:
    return sample_functions(vmlinux_of(kernel), random.Random(f"{seed} {kernel.name}"))


def is_behind_split(binary: Binary, die: Die) -> bool:
    while die.caller and die.tag != "subprogram":
        die = die.caller
        if die.caller and die.caller.name == die.name:
            return True
    return any(".part." in name for name in binary.symbols.names_near(die.entry or 0))


def why_not_its_own(binary: Binary, die: Die) -> str | None:
    """A rest is called from its own declaration. This reads the file again, so it is asked last."""
    if die.tag == "subprogram":
        return None
    origin = oracle.dump_dies(binary.path, f"--debug-info={die.number('abstract_origin')}")[0]
    is_rest = all(origin.values.get(f"decl_{part}") == die.values.get(f"call_{part}") for part in ("line", "column"))
    if is_rest:
        return "the rest of its caller, which gcc folded with this function's"
    is_second_half = "entry_pc" not in die.values and die.caller and why_not_its_own(binary, die.caller)
    return "the second half of a copy in such a folded rest" if is_second_half else None


def why_no_site(binary: Binary, die: Die) -> str | None:
    """The reason, if there is one, that an instance must not be probed."""
    assert die.entry is not None and die.holder.entry is not None
    symbols = [name for name in binary.symbols.names_near(die.entry) if source_name(name) == die.name]
    if not binary.is_module and die.holder.entry < binary.symbols.starts[0]:
        return "discarded by the linker"
    if die.tag == "subprogram":
        if any(".part." in name for name in symbols):
            return "a .part, reached through its function"
        return None if symbols else "a weak function that was replaced"
    if not die.holder.holds(die.entry):
        return "an empty copy at the end of its caller"
    if die.caller and die.caller.name == die.name:
        return "the rest of a split function, inlined again"
    if "entry_pc" not in die.values and is_behind_split(binary, die):
        return "the second half of a copy that a split cut through"
    return None


def why_elsewhere(die: Die, sites: list[Site]) -> str | None:
    """test_hits.py counts the hits of such sites, and of repeats."""
    return MOVED if any(die.holder.holds(site["at"]) for site in sites) else None


def why_unprobed(binary: Binary, die: Die, sites: list[Site]) -> str | None:
    return why_no_site(binary, die) or why_elsewhere(die, sites) or why_not_its_own(binary, die)


@cache
def past_copied_instructions(path: Path) -> set[int]:
    """On MIPS: where a branch leads whose delay slot repeats an instruction just above that place."""
    if "MIPS" not in tool(f"llvm-readelf{oracle.LLVM}", "-h", path):
        return set()
    code = tool(f"llvm-objdump{oracle.LLVM}", "--no-show-raw-insn", "-d", path)
    rows = {int(address, 16): text for address, text in re.findall(r"(?m)^\s*([0-9a-f]+):\s+(.*?)(?: <.*)?$", code)}
    targets = ((address, re.fullmatch(r"[bj]\w*\s.*?0x(\w+)", text)) for address, text in rows.items())
    found = ((address, address >> 32 << 32 | int(match[1], 16)) for address, match in targets if match)
    return {target for address, target in found
            if rows.get(address + 4) in {rows.get(target - 4), rows.get(target - 8)} - {"nop", None}}


def why_no_instance(binary: Binary, name: str, site: Site, instances: list[Die]) -> str:
    if site["at"] in past_copied_instructions(binary.path):
        return PAST_SLOT
    if any(die.holder.holds(site["at"]) for die in instances):
        return REPEAT
    if site["kind"] == "entry" and source_name(site["symbol"]) == name:
        return "a symbol alone: an alias or assembly"
    if site["symbol"].startswith("_R") and name in oracle.inline_chains(binary.path, [site["at"]]):
        return "a Rust method, whose DIE has no name of its own"
    assert any(len(binary.symbols.at[start]) > 1 for start in binary.symbols.named.get(name, [])), f"{name}: {site}"
    return "a copy of the function that it is an alias of"


def compare_with_llvm(found: Functions) -> Counter[str]:
    kinds: Counter[str] = Counter()
    binary = found.binary
    for name, instances in found.instances.items():
        sites = found.sites[name]
        by_address = {site["at"]: site for site in sites}
        matched = set()
        for die in instances:
            assert die.entry is not None
            near = (by_address.get(die.entry + move) for move in (0, *range(-8, MAX_MOVE + 1)))
            site = next((site for site in near if site and binary.stands_for(site, die.entry)), None)
            kind = "agree" if site else why_unprobed(binary, die, sites)
            assert kind, f"{name}: no site at {die.entry:#x}"
            kinds[kind] += 1
            matched.add(site and site["at"])
        for site in sites:
            if site["at"] not in matched:
                kinds[why_no_instance(binary, name, site, instances)] += 1
    # Most are on ppc64, where atomics begin with a loop and gcc repeats many a function's tail.
    assert kinds[MOVED] - kinds[PAST_SLOT] + kinds[REPEAT] < kinds["agree"] / 2, kinds
    return kinds


def test_functions_agree_with_llvm(functions: Functions, figure: Figure) -> None:
    assert len(functions.only_inlined) == 100 and len(functions.instances) == 300
    assert all(functions.sites[name] for name in functions.only_inlined)
    figure("instances of 300 functions", dict(compare_with_llvm(functions)))


def test_functions_of_modules_agree_with_llvm(kernel: Kernel, rng: random.Random, figure: Figure) -> None:
    samples = [sample_functions(module, rng) for module in modules_of(kernel)]
    kinds = sum(map(compare_with_llvm, samples), Counter())
    assert kinds["agree"] > 50
    figure("instances in modules", {"functions": sum(len(s.instances) for s in samples), **kinds})


def test_fast_paths_agree_with_libdw(kernel: Kernel, figure: Figure) -> None:
    output = tool(BUILD / "tests/unit/test_dwarf", kernel.vmlinux, kernel.debug_module("loop"))
    figure("instances equal to libdw's", sum(map(int, re.findall(r"instances: (\d+)", output))))


# ---- gdb and perf ----

def peer_names(functions: Functions, rng: random.Random) -> list[str]:
    """gdb reads each unit that has a copy, and perf stops at 128 sites."""
    few = {name for name, instances in functions.instances.items() if 0 < len(instances) <= 24}
    inlined = sample(rng, few & set(functions.only_inlined), PEER_SAMPLE // 2)
    return inlined + sample(rng, few - set(functions.only_inlined), PEER_SAMPLE - len(inlined))


def has_site(functions: Functions, die: Die) -> bool:
    return any(functions.binary.stands_for(site, die.entry or 0) for site in functions.sites[die.name])


def test_differences_from_gdb(functions: Functions, rng: random.Random, figure: Figure) -> None:
    names = peer_names(functions, rng)
    commands = [f"-ex={command}" for name in names
                for command in (f"echo @{name}\\n", f"break {name}", "info breakpoints", "delete")]
    output = tool("gdb-multiarch", "-nx", "-batch", "-iex=set auto-load off", "-iex=set width 0", *commands,
                  functions.binary.path)
    kinds: Counter[str] = Counter()
    upper_half = functions.binary.symbols.named["_stext"][0] >> 32 << 32
    for name, text in re.findall(r"^@(\w+)\n([^@]*)", output, re.MULTILINE):
        addresses = {int(word, 16) for word in re.findall(r" y +(0x[0-9a-f]+)", text)}
        # On LoongArch gdb drops the upper half of an address.
        addresses = {address if address >> 32 else address | upper_half for address in addresses}
        instances = functions.instances[name]
        for address in addresses:
            if any(die.holder.holds(address) for die in instances):
                continue
            # DWARF begins a function after the nops that ftrace patches; its symbol begins before them.
            assert address in functions.binary.symbols.named.get(name, []), f"{name}: gdb has {address:#x}"
            assert any(die.tag == "subprogram" and die.holds(address + 8) for die in instances), name
            kinds["gdb also stops in the padding ahead of the function"] += 1
        for die in instances:
            in_gdb = any(die.holds(address) or address == die.entry for address in addresses)
            if not has_site(functions, die):
                why = why_unprobed(functions.binary, die, functions.sites[name])
                kinds[f"gdb alone: {why}"] += in_gdb
            elif in_gdb:
                kinds["same address" if die.entry in addresses else "gdb stops later in the same copy"] += 1
            elif all(start == end for start, end in die.ranges):
                kinds["gdb lacks a copy that has no instructions"] += 1
            else:
                assert any(die.holder.holds(address) for address in addresses), f"{name}: {die.entry:#x}"
                kinds["gdb stops elsewhere in the same caller"] += 1
    assert kinds
    figure(f"gdb, {len(names)} functions", dict(+kinds))


def is_near(address: int, entries: list[int]) -> bool:
    return any(0 <= address - entry <= MAX_MOVE for entry in entries)


@cache
def mapping_symbols(path: Path, name: str) -> list[int]:
    """On RISC-V perf counts some places from these, though no kernel lists them."""
    rows = (row.split() for row in tool(f"llvm-nm{oracle.LLVM}", "--special-syms", path).splitlines())
    return [int(row[0], 16) for row in rows if row[-1] == name]


def perf_addresses(binary: Binary, name: str, entries: list[int]) -> set[int]:
    run = subprocess.run(["perf", "probe", "-k", binary.path, "-D", name], capture_output=True, text=True,
                         check=False)
    found = set()
    for symbol, offset in re.findall(r"^p:\S+ (\S+)\+(\d+)", run.stdout, re.MULTILINE):
        starts = binary.symbols.named.get(symbol) or binary.symbols.named.get(f".{symbol}", [])
        if symbol.startswith("$"):
            starts = mapping_symbols(binary.path, symbol)
        meanings = {start + int(offset) for start in starts}  # perf does not say which namesake it means
        found |= {address for address in meanings if is_near(address, entries)} or meanings
    return found


def test_differences_from_perf(functions: Functions, rng: random.Random, figure: Figure) -> None:
    """perf's lines stand for addresses here; whether the kernel takes them is another matter."""
    names = peer_names(functions, rng)
    kinds: Counter[str] = Counter()
    [init_start], [init_end] = (functions.binary.symbols.named[bound] for bound in ("_sinittext", "_einittext"))
    for name in names:
        entries = [die.entry or 0 for die in functions.instances[name]] + functions.binary.symbols.named.get(name, [])
        addresses = perf_addresses(functions.binary, name, entries)
        strays = [address for address in addresses if not is_near(address, entries)]
        in_init = [entry for entry in entries if init_start <= entry < init_end]
        assert len(strays) <= len(in_init), f"{name}: perf alone has {strays}"
        for die in functions.instances[name]:
            assert die.entry is not None
            if die.entry in in_init and die.entry not in addresses:
                kinds["perf misplaces init code"] += 1
            elif not has_site(functions, die):
                why = why_unprobed(functions.binary, die, functions.sites[name])
                assert why or die.entry not in addresses, f"{name}: perf alone has {die.entry:#x}"
                kinds[f"perf alone: {why}"] += die.entry in addresses
            else:
                kinds["same address" if die.entry in addresses else why_not_in_perf(functions, die, addresses)] += 1
    kinds = +kinds
    figure(f"perf, {len(names)} functions", dict(kinds))
    assert kinds["same address"] + kinds["perf has another address in the same symbol"] > 0


def why_not_in_perf(functions: Functions, die: Die, addresses: set[int]) -> str:
    assert die.entry is not None
    binary = functions.binary
    if any(site["line"] == die.number("call_line") for site in functions.sites[die.name]):
        return "perf skips a copy that is called on its own declaration's line, as in one macro"
    start = binary.symbols.start_of(die.entry)
    if not addresses:
        return "perf prints nothing for the function"
    assert any(binary.symbols.start_of(address) == start for address in addresses), f"perf lacks {die.entry:#x}"
    return "perf has another address in the same symbol"


# ---- Lines ----

def is_entry_for_line(site: Site, binary: Binary, dies: list[Die]) -> bool:
    """Whether an inlined call on the site's line begins there, or a function declared on it."""
    return any(die.entry is not None and binary.stands_for(site, die.entry) and
               (die.number("call_line") == site["line"] or site["kind"] in ("entry", "inlined"))
               for die in dies)


def is_elsewhere_in_call(site: Site, binary: Binary, dies: list[Die]) -> bool:
    """Whether it is a declaring line's, in a function with a copy of what that declares. test_hits.py counts such."""
    return site["kind"] in ("entry", "inlined") and any(
        die.name and re.fullmatch(rf"{re.escape(die.name)}(_\d+)?", site["event"]) and die.holder.holds(site["at"])
        for die in dies)


def follows_loop(site: Site, binary: Binary) -> bool:
    """Whether it is where a loop's test leads, which gcc may leave without a row."""
    code = tool(f"llvm-objdump{oracle.LLVM}", "--no-show-raw-insn", f"--disassemble-symbols={site['symbol']}",
                binary.path)
    if not re.search(rf"(?m)^\s*{site['at']:x}:", code):  # it stops at the first local label that a module keeps
        code = tool(f"llvm-objdump{oracle.LLVM}", "--no-show-raw-insn", "-d", f"--start-address={site['at'] - 8}",
                    f"--stop-address={site['at'] + 4}", binary.path)
        code = re.sub(r"\n\n\w+ <\.L.*>:", "", code)
    branch = rf"<({re.escape(site['symbol'])}\+0x\w+|\.L[\w+]+)>"
    return bool(re.search(rf"{branch}.*\n(.*\n)?\s*{site['at']:x}:|0x{site['at']:x} {branch}", code))


def leads_into(site: Site, binary: Binary, addresses: set[int]) -> bool:
    """Whether one of these comes next, by way of at most a jump and its delay slot."""
    code = tool(f"llvm-objdump{oracle.LLVM}", "--no-show-raw-insn", "-d", f"--start-address={site['at']}",
                f"--stop-address={site['at'] + 40}", binary.path)
    rows = re.findall(r"(?m)^\s*([0-9a-f]+):\s(.*)", code)[:4]
    jumps = " ".join(text for _, text in rows[:2])
    targets = [int(target, 16) for target in re.findall(r"0x(\w+) <", jumps)]
    # For LoongArch it prints only the distance and the place.
    targets += [binary.symbols.start_of(site["at"]) + int(offset, 16)
                for offset in re.findall(rf"<{re.escape(site['symbol'])}\+0x(\w+)>", jumps)]
    return not addresses.isdisjoint([*(int(start, 16) for start, _ in rows[1:]), *targets])


def is_further_pass(site: Site, sites: list[Site], addresses: set[int]) -> bool:
    """Whether only sites of the line lie between it and a row. Passes that begin together need an instruction each."""
    at = site["at"]
    for earlier in sorted((other["at"] for other in sites if other["at"] < at), reverse=True):
        if at - earlier > LONGEST_INSTRUCTION:
            break
        if (at := earlier) in addresses:
            return True
    return False


def dies_at(binary: Binary, address: int) -> list[Die]:
    return oracle.dump_dies(binary.path, "--show-parents", f"--lookup={address}")


def dies_around(binary: Binary, sites: list[Site]) -> list[Die]:
    """A look-up by address reads one unit, and one by name reads them all."""
    addresses = {binary.symbols.start_of(site["at"]): site["at"] for site in sites}
    if not sites or (len(addresses) <= 16 and not binary.is_module):
        # An entry's site may lie in the padding for ftrace, ahead of the DWARF's range.
        holders = [die for at in addresses.values() for die in dies_at(binary, at) or dies_at(binary, at + 8)
                   if not die.caller]
        return [die for holder in holders
                for die in oracle.dump_dies(binary.path, "--show-children", f"--debug-info={holder.offset}")]
    names = {site["symbol"] for site in sites} | {name for start in addresses for name in binary.symbols.at[start]}
    return oracle.dump_dies(binary.path, "--show-children", *{f"--name={source_name(name)}" for name in names})


def compare_lines(binary: Binary, rng: random.Random, one_in: int) -> tuple[Counter[str], list[Site]]:
    rows = oracle.statements(binary.path, rng, one_in)
    by_base_name: dict[oracle.Line, set[int]] = defaultdict(set)
    for (path, line), addresses in rows.items():
        by_base_name[os.path.basename(path), line] |= addresses
    lowest = 0 if binary.is_module else binary.symbols.starts[0]
    lines = sample(rng, (line for line, addresses in rows.items() if max(addresses) >= lowest), 300)
    found = binary.sites(f"{path}:{line}" for path, line in lines)
    kinds = Counter({"lines": len(lines), "lines without a site": sum(not sites for sites in found.values())})
    others = []
    for path, line in lines:
        addresses = by_base_name[os.path.basename(path), line]
        for site in found[f"{path}:{line}"]:
            assert (os.path.basename(site["file"]), site["line"]) == (os.path.basename(path), line)
            if site["at"] in addresses or any(binary.stands_for(site, address) for address in addresses):
                kinds["sites at a statement row"] += 1
            else:
                others.append(site)
    by_entry = defaultdict(list)
    dies = dies_around(binary, others)
    for die in dies:
        by_entry[die.entry].append(die)
    for site in others:
        near = [die for move in range(-8, MAX_MOVE + 1) for die in by_entry[site["at"] - move]]
        if is_entry_for_line(site, binary, near):
            kinds["sites at the entry of a call or declaration"] += 1
        elif is_elsewhere_in_call(site, binary, dies):
            kinds["sites of a declaration, where a call is counted"] += 1
        elif leads_into(site, binary, by_base_name[os.path.basename(site["file"]), site["line"]]):
            kinds["sites ahead of a label"] += 1
        elif is_further_pass(site, next(some for some in found.values() if site in some),
                             by_base_name[os.path.basename(site["file"]), site["line"]]):
            kinds["sites just behind a row with several passes"] += 1
        elif site["at"] in past_copied_instructions(binary.path):
            kinds[f"sites {PAST_SLOT}"] += 1
        else:
            assert follows_loop(site, binary), f"{site['file']}:{site['line']}: {site['place']}"
            kinds["sites behind a loop"] += 1
    assert kinds["sites behind a loop"] <= len(lines) // 50
    return kinds, [site for sites in found.values() for site in sites]


def test_lines_are_statements(kernel: Kernel, rng: random.Random, figure: Figure) -> None:
    kinds, sites = compare_lines(vmlinux_of(kernel), rng, 97)
    assert kinds["lines"] == 300 and kinds["lines without a site"] <= 6
    module_kinds, module_sites = compare_lines(modules_of(kernel)[0], rng, 2)
    assert not [site for site in sites + module_sites if site["reason"] == "mid-instruction"]
    figure("lines", dict(kinds))
    figure("lines of loop.ko", dict(module_kinds))

    def usable(candidates: list[Site], count: int) -> list[str]:
        """Without those that come with a caution: the module's init text is gone once it has loaded."""
        return sample(rng, {site["place"] for site in candidates
                            if site["verdict"] == "accept" and not site["detail"]}, count)

    places = usable(sites, 400) + usable(module_sites, 100)
    report = kernel.boot([f"p:line/l{i} {place}" for i, place in enumerate(places)], enable=False,
                         modules=[kernel.module("loop")])
    assert len(places) > 200
    assert not [probe for probe in report["probes"] if not probe["accepted"]]
    figure("line sites that the kernel accepted", len(places))


@pytest.mark.kernels("x86_64-5.10", "arm64-5.10")
def test_no_site_of_a_line_branches_to_another(kernel: Kernel) -> None:
    """gcc 10 marks both parts of a condition here. The function has no loop, so such a branch would be a second hit."""
    function = "fault_dirty_shared_page"
    code = tool(f"llvm-objdump{oracle.LLVM}", "--no-show-raw-insn", f"--disassemble-symbols={function}", kernel.vmlinux)
    rows = re.findall(r"^(\w+):\s+(\S+)(?:.*0x(\w+) <)?", code, re.MULTILINE)
    run = kernel.resolve([f"l{line}={function}:{line}" for line in range(40)], "--format", "json", status=1)
    passing = [{int(site["address"], 16) for site in spec["sites"]}
               for spec in json.loads(run.stdout)["specs"] if not spec["failed"]]
    assert len(passing) > 8
    for sites in passing:
        for index, row in enumerate(rows):
            if int(row[0], 16) in sites:
                assert not sites & {int(target, 16) for _, _, target in rows[index:index + 2] if target}


# ---- One call, one hit ----

# QEMU reports the step of a conditional branch that is taken one instruction late, and the guest crashes.
FRAGILE_BRANCHES = {"s390x": r"(?:cl?g?[ir]j\w*|j(?!g\s)\w+|brct\w*|brx\w+)"}


def fragile_addresses(kernel: Kernel, symbols: set[str]) -> set[int]:
    if kernel.arch not in FRAGILE_BRANCHES:
        return set()
    code = tool(f"llvm-objdump{oracle.LLVM}", "--no-show-raw-insn",
                f"--disassemble-symbols={','.join(symbols)}", kernel.vmlinux)
    return {int(address, 16) for address in re.findall(rf"(\w+):\s+{FRAGILE_BRANCHES[kernel.arch]}\s", code)}


@pytest.mark.quick
def test_hits_are_those_of_the_workload(kernel: Kernel, figure: Figure) -> None:
    """Nothing else in the guest makes these calls, and none of these functions goes round a loop."""
    calls = 7
    inlined = ["__do_sys_sethostname", "fsnotify_mkdir"]
    make_folder = "filename_mkdirat" if kernel.series >= (7, 0) else "do_mkdirat"
    lines = [f"{function}:{number}" for function in ("sys_sethostname", "vfs_mkdir", make_folder, "vfs_rmdir")
             for number in re.findall(r"^ {0,6}(\d+)", xresolve("lines", kernel.vmlinux, function).stdout,
                                      re.MULTILINE) if number != "0"]
    found = vmlinux_of(kernel).sites([*inlined, "vfs_mkdir", make_folder, *lines])
    fragile = fragile_addresses(kernel, {site["symbol"] for sites in found.values() for site in sites})
    answers = json.loads(kernel.resolve(lines, "--format=json", status=(0, 1)).stdout)["specs"]
    miscounted = {answer["spec"] for answer in answers  # as xresolve says itself
                  if any(gap["status"] != "unrecorded" for gap in answer["gaps"])}
    hits = {spec: 0 for spec, sites in found.items()
            if spec not in miscounted
            and all(site["verdict"] == "accept" and site["at"] not in fragile for site in sites)}
    probed = [(spec, site["place"]) for spec in hits for site in found[spec]]
    report = kernel.boot([f"p:hits/p{i} {place}" for i, (_, place) in enumerate(probed)], *kernel.true_stepping,
                         run=f"for i in $(seq {calls}); do hostname x; mkdir /tmp/d; rmdir /tmp/d; done")
    for (spec, _), probe in zip(probed, report["probes"], strict=True):
        assert probe["accepted"], probe
        hits[spec] += probe["hits"]
    assert any(spec in hits for spec in inlined)
    assert not {spec: count for spec, count in hits.items() if count != calls and (count or spec not in lines)}
    line_hits = Counter(hits[line] for line in lines if line in hits)
    assert line_hits[calls] > len(lines) / 2
    figure("lines hit once for each call, and never", (line_hits[calls], line_hits[0]))


# ---- Debug files ----

# llvm-objcopy refuses these kernels' dynamic relocations.
GNU_OBJCOPY = {"arm64": "aarch64-linux-gnu-objcopy", "mips64el": "mips64el-linux-gnuabi64-objcopy",
               "mips": "mips-linux-gnu-objcopy"}


def split_debug_file(kernel: Kernel, whole: Path, folder: Path) -> Path:
    stripped, debug = folder / whole.name, folder / f"{whole.name}.debug"
    objcopy = GNU_OBJCOPY.get(kernel.arch, f"llvm-objcopy{oracle.LLVM}")
    tool(objcopy, "--only-keep-debug", whole, debug)
    tool(objcopy, "--strip-debug", f"--add-gnu-debuglink={debug}", whole, stripped)
    return stripped


def test_stripped_files_print_the_same(kernel: Kernel, tmp_path: Path) -> None:
    for whole, specs in [
        (kernel.vmlinux, ["vfs_read file->f_flags count", "file_start_write", "vfs_write:4", "tcp_v4_*"]),
        (kernel.debug_module("loop"), ["loop_add i", "lo_*", "loop_add:1"]),
    ]:
        want = kernel.resolve(specs, target=whole, status=(0, 1))
        stripped = split_debug_file(kernel, whole, tmp_path)
        assert len(want.lines) > 5
        assert kernel.resolve(specs, "--allow", "unrecorded", target=stripped, status=want.status).stdout == want.stdout
        for path in tmp_path.iterdir():
            path.unlink()


def test_shipped_module_finds_its_debug_file(kernel: Kernel) -> None:
    specs = ["lo_*", "loop_add:1"]
    want = kernel.resolve(specs, target=kernel.debug_module("loop"), status=(0, 1))
    got = kernel.resolve(specs, "--debug-dir", kernel.folder / "debug", target=kernel.module("loop"),
                         status=want.status)
    assert got.stdout == want.stdout and "loop_add_L1 " in got.stdout


# ---- Faults that users of other tools have reported ----

def test_function_with_a_cold_part_below_its_entry(kernel: Kernel) -> None:
    if "clear_tasks_mm_cpumask" not in vmlinux_of(kernel).symbols.source_names:
        pytest.skip("it is built only with CONFIG_HOTPLUG_CPU")
    for line in kernel.resolve(["clear_tasks_mm_cpumask", "clear_tasks_mm_cpumask:1"]).lines:
        assert re.fullmatch(r"p:probe/clear_tasks_mm_cpumask(_L1)? \.?clear_tasks_mm_cpumask\+\d\d?", line)


def test_inlined_copy_in_init_text_of_a_module(kernel: Kernel) -> None:
    if not (kernel.folder / "debug/test_bpf.ko").exists():
        pytest.skip("this kernel has no test_bpf")
    run = xresolve("--allow", "missed-hits", "-m", kernel.debug_module("test_bpf"), "skb_is_nonlinear")
    assert any(re.fullmatch(r"p:probe/skb_is_nonlinear test_bpf:\.?\w+\+\d+", line) for line in run.lines)
    assert "before" in run.stderr or "test_bpf_init" not in run.stdout


def test_paths_start_at_the_top_of_the_tree(kernel: Kernel) -> None:
    assert " vfs_write at fs/read_write.c:" in xresolve("where", kernel.vmlinux, "vfs_write+16").stdout


def test_where_puts_an_entry_in_its_own_function(kernel: Kernel) -> None:
    """The line table gives the padding for ftrace to the function before."""
    site = vmlinux_of(kernel).sites(["vfs_read"])["vfs_read"][0]
    found = re.search(r"vfs_read at fs/read_write.c:(\d+)", xresolve("where", kernel.vmlinux, "vfs_read+0").stdout)
    assert found and 0 <= int(found[1]) - site["line"] <= 6


def places(kernel: Kernel, spec: str, *options: str) -> list[str]:
    return [line.split()[1] for line in kernel.resolve([spec], *options, status=(0, 1)).lines]


def test_declaration_line_is_the_entry(kernel: Kernel) -> None:
    """Also where the DWARF's entry is behind padding for ftrace, or a split cut through a copy."""
    for name, sites in vmlinux_of(kernel).sites(["vfs_read", "vfs_kern_mount"]).items():
        assert places(kernel, f"{sites[0]['file']}:{sites[0]['line']}") == places(kernel, name)


@pytest.mark.kernels("x86_64")
def test_clones(kernel: Kernel) -> None:
    run = kernel.resolve(["finish_task_switch"])
    assert run.lines == ["p:probe/finish_task_switch finish_task_switch.isra.0+0"]
    assert "clone" in run.stderr
    kern_mount = places(kernel, "vfs_kern_mount")
    assert "vfs_kern_mount+0" in kern_mount and not [place for place in kern_mount if ".part." in place]
    # vfs_submount calls it once, but was itself split in the middle of that copy.
    assert sum(place.startswith("vfs_submount+") for place in kern_mount) == 1


@pytest.mark.kernels("x86_64")
def test_inlining(kernel: Kernel) -> None:
    assert len(places(kernel, "blk_account_io_start")) > 1
    run = kernel.resolve(["blk_account_io_start%return"], status=1)
    assert not run.lines and "inlined everywhere" in run.stderr
    run = kernel.resolve(["ip_local_out%return"], status=1)
    assert run.lines == ["r:probe/ip_local_out__return ip_local_out+0"]
    assert "misses the calls from" in run.stderr and "ip_send_skb" in run.stderr


@pytest.mark.kernels("x86_64")
def test_a_split_inside_a_macro_is_one_call(kernel: Kernel) -> None:
    """The function is one kfree_rcu(), which gcc splits at its test. The caller's source has one call."""
    assert sum(place.startswith("css_free_rwork_fn+") for place in places(kernel, "cgroup_free_root")) == 1


@pytest.mark.kernels("x86_64")
def test_duplicated_names(kernel: Kernel) -> None:
    symbols = vmlinux_of(kernel).symbols
    for name, file in [("load_elf_phdrs", "fs/binfmt_elf.c"), ("load_elf_phdrs", "compat_binfmt_elf.c"),
                       ("t_show", "kernel/trace/ftrace.c")]:
        anchored = [f"_stext+{address - symbols.named['_stext'][0]}" for address in symbols.named[name]]
        # Every t_show is notrace.
        assert len(anchored) > 1 and places(kernel, name, "--force") == anchored
        (picked,) = places(kernel, f"{name}@{file}", "--force")
        assert picked in anchored
