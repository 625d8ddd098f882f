"""Every instruction gets the file, line and inlined callers that llvm-addr2line gives it."""

import os
import re

import pytest

from harness import BUILD, require

PRINT_LINES = BUILD / "test/unit/print_lines"


def instruction_addresses(work):
    """Those of the program's own functions, without the padding between them."""
    table = work.run("nm", "-S", "app").stdout
    symbols = re.findall(r"^(\w+) (\w+) [tTW] (?:_Z|main)", table, re.M)
    ranges = [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in symbols]
    listing = work.run("objdump", "-d", "--no-show-raw-insn", "app").stdout
    addresses = [int(text, 16) for text in re.findall(r"^ +([0-9a-f]+):\t", listing, re.M)]
    return [hex(address) for address in addresses if any(address in span for span in ranges)]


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
    ("g++", "-gdwarf-5 -gz -no-pie"),
    ("clang++", "-gdwarf-4"),
    ("clang++", "-gdwarf-5"),
    ("clang++", "-gdwarf-5 -ffunction-sections -Wl,--gc-sections"),
])
@pytest.mark.parametrize("instrument", [False, True])
def test_lines_match_llvm(work, compiler, flags, instrument):
    reference = require("llvm-addr2line")
    work.compile("containers.cpp", "-O2", *flags.split(), compiler=compiler, instrument=instrument)
    addresses = instruction_addresses(work)
    expected = frames_by_address(work, addresses, reference, "--output-style=LLVM", "-ie", "app")
    assert max(len(frames) for frames in expected.values()) >= 4
    assert frames_by_address(work, addresses, PRINT_LINES, "app") == expected
