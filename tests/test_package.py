"""The tests' own environment has more libraries than a user's, so it would hide a missing one."""

import ast
import importlib.metadata
import re
import sys
import tomllib

from tests.support import ROOT

BROUGHT_BY_OTHERS = {"llvmlite", "onnx", "torch", "cuda"}  # numba, tf2onnx, and the other backend


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_package_declares_what_it_imports():
    described = tomllib.loads((ROOT / "pyproject.toml").read_text())
    own = {name[:-1] for name in described["tool"]["setuptools"]["packages"]["find"]["include"]}
    extras = described["project"]["optional-dependencies"]
    required = described["project"]["dependencies"] + extras["export"] + extras["tensorboard"]
    declared = {re.match(r"[\w-]+", each)[0] for each in required}
    provided = {
        module
        for module, names in importlib.metadata.packages_distributions().items()
        if declared & {name.lower().replace("_", "-") for name in names}
    }
    used = {x for name in own for path in (ROOT / name).rglob("*.py") for x in imports_of(path)}
    assert "numpy" in used
    assert not used - provided - own - BROUGHT_BY_OTHERS - sys.stdlib_module_names
