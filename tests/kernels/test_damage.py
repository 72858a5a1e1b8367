"""Damaged copies of real files end quickly, in bounded memory, with an exit status and a message."""

import resource
import subprocess

from harness import XRESOLVE

COPIES = {"debug module": 80, "module": 50, "map": 30, "image": 7}  # 2,004 over the twelve kernels
CPU_SECONDS = 10  # of processor time, which a busy machine does not stretch
MEMORY = 2 << 30
SPECS = ["vfs_write count file->f_flags", "lo_* $params", "lo_ioctl:3 $vars", "loop_add%return $retval"]


def limit_resources():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def damage(whole, rng):
    data = bytearray(whole)
    kind = rng.choice(["cut", "scatter", "scatter", "ends", "ends", "block", "gap"])
    at = rng.randrange(len(data))
    if kind == "cut":
        del data[at:]
    elif kind == "gap":
        del data[at:at + rng.randint(1, 4096)]
    elif kind == "block":
        size = min(rng.randint(1, 4096), len(data) - at)
        data[at:at + size] = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size)])
    else:  # headers and section tables lie at the ends
        for _ in range(rng.choice([1, 4, 16, 256])):
            place = rng.randrange(len(data)) if kind == "scatter" else rng.randrange(-4096, 512)
            data[place] = rng.choice([0, 0x7F, 0x80, 0xFF, rng.randrange(256)])
    return data


def test_damaged_copies_end_cleanly(kernel, rng, figure, tmp_path):
    originals = {"debug module": kernel.debug_module("loop"), "module": kernel.module("loop"),
                 "map": kernel.system_map, "image": kernel.image}
    statuses = [0, 0, 0]
    for kind, count in COPIES.items():
        whole = originals[kind].read_bytes()
        for number in range(count):
            copy = tmp_path / f"{kind} {number}"
            copy.write_bytes(damage(whole, rng))
            done = subprocess.run([XRESOLVE, "--arch", kernel.arch, copy, *SPECS], capture_output=True,
                                  preexec_fn=limit_resources, timeout=60 * CPU_SECONDS, check=False)
            assert done.returncode in (0, 1, 2), f"{copy}: {done.returncode}\n{done.stderr[-2000:]}"
            assert done.returncode == 0 or b"error: " in done.stderr, copy
            assert done.returncode != 2 or not done.stdout, copy
            statuses[done.returncode] += 1
            copy.unlink()
    figure("damaged copies that exit with 0, 1, 2", statuses)
