"""The check of the folders' order notices each thing that it is there for."""

import pytest

from harness import ROOT

ORDER = "## A: `preload/`\n|`low/`|x|\n## B: `analyzer/`\n|`low/`|x|\n|`high/`|x|\n"
SOUND = {"docs/architecture.md": ORDER, "preload/low/shim.h": "", "analyzer/low/a.h": "",
         "analyzer/low/b.h": '#include "low/a.h"', "analyzer/high/c.h": '#include "low/b.h"'}


@pytest.mark.parametrize("file, text, message", [
    ("analyzer/low/a.c", '#include "low/a.h"', ""),
    ("analyzer/low/a.c", '#include "high/c.h"', "high/ comes after low/"),
    ("analyzer/low/a.c", '#include "../high/c.h"', "high/ comes after low/"),
    ("analyzer/low/a.c", '#include "b.h"', "circle"),
    ("analyzer/low/a.c", '#include "low/shim.h"', "the other program"),
    ("preload/high/d.c", "", "preload/high: is not among"),
])
def test_findings(work, file, text, message):
    for name, content in {**SOUND, file: text}.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(content)
    assert message in work.run(ROOT / ".ci/layers", status=1 if message else 0).stderr
