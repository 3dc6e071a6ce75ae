"""Reads the files in tests/cases."""

import gzip
import json

import yaml

from tests.support.paths import CASES

SMALL_CASES = {file.stem: yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in sorted(CASES.glob("*.yaml"))}


def recorded(name):
    return [json.loads(line) for line in gzip.decompress((CASES / f"{name}.jsonl.gz").read_bytes()).splitlines()]
