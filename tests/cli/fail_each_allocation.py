#!/usr/bin/env python3
"""fail_each_allocation.py LIBRARY STRIDE COMMAND...

Runs COMMAND with `-o out` once for every STRIDEth allocation that it makes, with that one failing. LIBRARY is built
from failing_malloc.c. Each run must end as an undisturbed one does, or exit 2 for lack of memory and leave the earlier
file.
"""

import os
import re
import subprocess
import sys
from itertools import count
from pathlib import Path

EARLIER = "earlier\n"


def run(library: str, command: list[str], fail_at: int) -> tuple[int, str, str]:
    Path("out").write_text(EARLIER)
    Path("failed").unlink(missing_ok=True)
    done = subprocess.run([*command, "-o", "out"], env=os.environ | {"LD_PRELOAD": library, "FAIL_AT": str(fail_at)},
                          capture_output=True, text=True, errors="replace", timeout=60, check=False)
    return done.returncode, Path("out").read_text(errors="replace"), done.stdout + done.stderr


def main() -> None:
    library, stride, *command = sys.argv[1:]
    undisturbed = run(library, command, 0)
    assert undisturbed[1] != EARLIER, undisturbed
    refusals, faults = 0, []
    for number in count(1, int(stride)):
        status, written, said = result = run(library, command, number)
        if not Path("failed").exists():
            break
        if status == 2 and written == EARLIER and re.search(r"(?m)^xresolve: error: .*(out of|allocate) memory", said):
            refusals += 1
        elif result != undisturbed:
            faults.append(f"allocation {number}: exit {status}, wrote {written[:200]!r}, said {said[:400]!r}")
    assert refusals, "no allocation failed"
    assert not list(Path().glob("out.*")), "a draft was left behind"
    print(*faults, f"{number} allocations, {refusals} refusals, {len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
