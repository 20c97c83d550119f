import ast
import re
from pathlib import Path

import neuromodel.engine


def private_uses(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("brian2."):
            yield node.module
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            yield from re.findall(r"^(variables$|_[a-z].*)", node.attr)


def test_only_one_file_reaches_into_brian2():
    files = Path(neuromodel.engine.__file__).parent.glob("*.py")
    assert [file.name for file in files if any(private_uses(file.read_text(encoding="utf-8")))] == [
        "internals.py"
    ]
