"""Every instruction gets the file, line and inlined callers that llvm-addr2line gives it."""

import os
import re

import pytest

from harness import BUILD, INSTRUMENT, require

PRINT_LINES = BUILD / "test/unit/print_lines"


def instruction_addresses(work):
    """Those of the program's own functions, without the padding between them."""
    table = work.run("nm", "-S", "app").stdout
    symbols = re.findall(r"^(\w+) (\w+) [tTW] (?:_Z|main)", table, re.M)
    inside = {int(start, 16) + offset for start, size in symbols for offset in range(int(size, 16))}
    listing = work.run("objdump", "-d", "--no-show-raw-insn", "app").stdout
    addresses = [int(text, 16) for text in re.findall(r"^ +([0-9a-f]+):\t", listing, re.M)]
    return [hex(address) for address in addresses if address in inside]


def frames_by_address(work, addresses, *command):
    (work / "addresses").write_text("\n".join(addresses) + "\n")
    with open(work / "addresses") as stdin:
        blocks = work.run(*command, stdin=stdin).stdout.strip().split("\n\n")
    assert len(blocks) == len(addresses)
    return {address: [place(line) for line in block.splitlines()]
            for address, block in zip(addresses, blocks)}


def place(text):
    file, line = re.fullmatch(r"(.*?):(\d+)(?::\d+)?", text).groups()
    return (os.path.realpath(file), int(line)) if int(line) else None


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-gdwarf-4"),
    ("g++", "-gdwarf-5"),
    ("g++", f"-gdwarf-5 -gz -no-pie {INSTRUMENT}"),
    ("clang++", "-gdwarf-4"),
    ("clang++", "-gdwarf-5"),
    ("clang++", f"-gdwarf-5 -ffunction-sections -Wl,--gc-sections {INSTRUMENT}"),
])
def test_lines_match_llvm(work, compiler, flags):
    reference = require("llvm-addr2line")
    work.compile("containers.cpp", "-O2", *flags.split(), compiler=compiler, instrument=False)
    addresses = instruction_addresses(work)
    expected = frames_by_address(work, addresses, reference, "--output-style=LLVM", "-ie", "app")
    assert max(len(frames) for frames in expected.values()) >= 4
    assert frames_by_address(work, addresses, PRINT_LINES, "app") == expected
