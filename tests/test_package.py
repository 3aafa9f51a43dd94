"""The tests' own environment has more libraries than a user's, so it would hide a missing one."""

import ast
import importlib.metadata
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
SETUPTOOLS, EXTRAS = PYPROJECT["tool"]["setuptools"], PYPROJECT["project"]["optional-dependencies"]
PACKAGES = {pattern.rstrip("*") for pattern in SETUPTOOLS["packages"]["find"]["include"]}
BROUGHT_BY_OTHERS = {"llvmlite", "onnx", "torch", "cuda"}  # numba, tf2onnx, and the other backend


def requirements_in(*files):
    for file in files:
        for line in (ROOT / file).read_text(encoding="utf-8").splitlines():
            line = line.partition("#")[0].strip()
            if line.startswith("-r "):
                yield from requirements_in(line.removeprefix("-r "))
            elif line:
                yield Requirement(line)


def names_of(requirements):
    return {canonicalize_name(requirement.name) for requirement in requirements}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


DEPENDENCIES = list(requirements_in(*SETUPTOOLS["dynamic"]["dependencies"]["file"]))


def test_the_package_declares_just_what_it_imports():
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    modules = {module for path in paths for module in imports_of(path)}
    modules -= PACKAGES | BROUGHT_BY_OTHERS | sys.stdlib_module_names
    providers = importlib.metadata.packages_distributions()
    used = {
        canonicalize_name(name) for module in modules for name in providers.get(module, [module])
    }
    optional = map(Requirement, EXTRAS["export"] + EXTRAS["tensorboard"])
    assert used == names_of([*DEPENDENCIES, *optional])


def test_an_install_for_pytorch_lacks_only_what_tensorflow_needs():
    differences = names_of(DEPENDENCIES) ^ names_of(requirements_in("requirements-torch.txt"))
    assert differences == {"tensorflow", "numba", "torch"}


def test_every_dependency_is_pinned_and_no_pin_is_left_over():
    pinned = names_of(requirements_in("constraints.txt"))
    optional = names_of(Requirement(line) for extra in EXTRAS.values() for line in extra)
    assert not names_of(DEPENDENCIES) - pinned
    assert not pinned - names_of(DEPENDENCIES) - optional - BROUGHT_BY_OTHERS
