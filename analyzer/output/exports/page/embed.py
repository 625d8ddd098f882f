#!/usr/bin/env python3
"""Joins page.html with its styles and scripts, and writes the result as C: embed.py PAGE OUTPUT."""
import re
import sys
from collections.abc import Callable
from pathlib import Path


def self_contained(page: Path) -> str:
    def inline(tag: str) -> Callable[[re.Match[str]], str]:
        return lambda match: f"<{tag}>\n{(page.parent / match[1]).read_text('utf-8')}</{tag}>"

    text = page.read_text("utf-8")
    text = re.sub(r'<link rel="stylesheet" href="(.+?)">', inline("style"), text)
    return re.sub(r'<script src="(.+?)"></script>', inline("script"), text)


def c_string(name: str, text: str) -> str:
    values = ",".join(str(byte) for byte in text.encode() + b"\0")
    return f"static const unsigned char {name}[] = {{{values}}};\n"


def main(page: str, output: str) -> None:
    before, after = self_contained(Path(page)).split("@DATA@")
    Path(output).write_text(c_string("page_before_data", before) +
                            c_string("page_after_data", after))


if __name__ == "__main__":
    main(*sys.argv[1:])
