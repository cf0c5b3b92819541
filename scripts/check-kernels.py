#!/usr/bin/env python3
"""Check the CUDA module's machine code for sm_90: no local memory, and wide accesses.

It needs cuobjdump and nvdisasm, from the toolkit or from the packages in .ci/requirements.txt.
"""

import argparse
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

# The kernels that are bound by memory, and the instruction that each must have where its last
# template argument, the entries that a thread takes at a time, is above 1.
WIDE = {
    "Accumulate": "STG.E.128",
    "CenterCrossProduct": "STG.E.128",
    "Convert": "STG.E.128",
    "FindMinima": "LDG.E.128",
    "Slice": "LDG.E.(128|64)",  # four 16-bit entries at a time fill the registers
    "SumAcrossRows": "LDG.E.128",
    "SumAlongColumns": "LDG.E.128",
    "Zero": "STG.E.128",
}


def kernels(module: Path) -> dict[str, str]:
    """Each kernel's instructions, by the type of its body."""
    tools = Path(sysconfig.get_path("purelib"), "nvidia", "cu13", "bin")
    environment = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    command = ["cuobjdump", "-arch", "sm_90", "-sass", str(module)]
    mangled = subprocess.check_output(command, env=environment)
    listing = subprocess.check_output(["c++filt"], input=mangled).decode()
    listing = re.sub(r"gpupca::detail::cuda::|\(anonymous namespace\)::", "", listing)
    parts = re.split(r"Function : void run_items<(.*?) ?>\(.*", listing)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="libgpupca_cuda.so")
    found = kernels(parser.parse_args().module)
    faults = [f"{name} uses local memory" for name in found if re.search("LDL|STL", found[name])]
    for family, instruction in WIDE.items():
        wide = [name for name in found if re.fullmatch(rf"{family}<.*, (?!1>)\d+>", name)]
        faults += [
            f"{name} has no {instruction}"
            for name in wide
            if not re.search(instruction, found[name])
        ]
        if not wide:
            faults.append(f"there is no wide {family}")
    print(*faults, f"{len(found)} kernels, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
