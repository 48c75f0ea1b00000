"""Runs the GoogleTest programs under lit, so one command runs every test."""

import os
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]
lit_config.load_config(config, lit_config.params["site"])

config.name = "fvs-unit"
config.test_source_root = os.path.join(config.fvs_binary_dir, "unittests")
config.test_exec_root = config.test_source_root
config.test_format = lit.formats.GoogleTest("bin", "Tests")
