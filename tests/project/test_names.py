"""What import-linter and ruff do not see: names that mean two things, and private names that leave their module."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = ("datapro", "datapro_expectations", "flows", "datapro_cli")
MODULES = {
    path.relative_to(ROOT): ast.parse(path.read_bytes()) for name in PACKAGES for path in (ROOT / name).rglob("*.py")
}


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path, module in MODULES.items():
        if "runtime" not in path.parts:  # each export style has its own, and a program gets one of them
            for node in module.body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    homes[node.name].append(path)
    assert "Profile" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_module_imports_the_private_name_of_another():
    imported = [
        (path, alias.name)
        for path, module in MODULES.items()
        for node in ast.walk(module)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    ]
    assert imported
    assert [(path, name) for path, name in imported if name.startswith("_") and not name.endswith("__")] == []
