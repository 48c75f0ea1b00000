"""The lit suite: every file here with RUN lines, outside Inputs folders."""

import os
import shutil
import sys
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]
lit_config.load_config(config, lit_config.params["site"])

config.name = "fvs"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test", ".air", ".fvs", ".ga", ".model", ".rg"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.fvs_binary_dir, "test")

path = os.pathsep.join([
    os.path.join(config.fvs_binary_dir, "bin"),
    config.llvm_tools_dir,
    os.environ["PATH"],
    os.path.join(config.fvs_binary_dir, "spot", "bin"),
])
config.environment["PATH"] = path
config.environment["HOME"] = os.environ.get("HOME", config.test_exec_root)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

# A test that needs an outside tool says so with REQUIRES, and is reported as
# unsupported where the tool is absent.
for feature, program in {
    "clang": "clang++",
    "dot": "dot",
    "dpkg": "dpkg-deb",
    "fish": "fish",
    "gcc": "g++",
    "git": "git",
    "ninja": "ninja",
    "openfst": "fstequivalent",
    "pvs": "proveit",
    "spin": "spin",
    "spot": "autfilt",
    "zsh": "zsh",
}.items():
    if shutil.which(program, path=path):
        config.available_features.add(feature)

if config.sanitizers:
    config.available_features.add("sanitized")
    # LLVM's own libraries are not instrumented, and do not unpoison their arenas.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0:exitcode=99"
    config.environment["UBSAN_OPTIONS"] = "exitcode=99"

corpus = os.environ.get(
    "FVS_CORPUS", os.path.join(config.fvs_source_dir, "..", "shared", "corpus"))
if os.path.isdir(corpus):
    config.available_features.add("corpus")

config.substitutions += [
    ("%python", sys.executable),
    ("%build", config.fvs_binary_dir),
    ("%cmake", config.cmake),
    ("%cpack", config.cpack),
    ("%toolchain", config.toolchain),
    ("%corpus", corpus),
    ("%cases", os.path.join(config.test_source_root, "Inputs")),
    ("%docs", os.path.join(config.fvs_source_dir, "docs")),
    ("%examples", os.path.join(config.fvs_source_dir, "examples")),
    # `%exits 2 COMMAND` passes when the command has exactly that exit code.
    ("%exits", "sh " + os.path.join(config.test_source_root, "exits.sh")),
]
