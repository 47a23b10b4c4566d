"""What an ELF file asks of the loader, and what it offers, as readelf shows it."""

import os
import re
import subprocess
from dataclasses import dataclass

C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux.*")


@dataclass
class Elf:
    needed: list  # libraries
    search_path: list
    imports: dict  # the version of each symbol, or ""
    exports: set
    versions: set  # all that it needs, such as GLIBC_2.17


def is_elf(path):
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def read(path):
    words = ["readelf", "--wide", "--dynamic", "--dyn-syms", "--version-info", path]
    text = subprocess.check_output(words, text=True, env=os.environ | {"LC_ALL": "C"})
    symbols = re.findall(
        r"^ *\d+: \w+ +\w+ \w+ +(?:GLOBAL|WEAK|UNIQUE) +\w+ +(\w+) ([^@\s]+)@*(\S*)", text, re.M
    )
    paths = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text)
    return Elf(
        needed=re.findall(r"\(NEEDED\).*\[(.*)\]", text),
        search_path=[folder for path in paths for folder in path.split(":")],
        imports={name: version for section, name, version in symbols if section == "UND"},
        exports={name for section, name, _ in symbols if section not in ("UND", "ABS")},
        versions=set(re.findall(r"Name: (\S+) +Flags: \S+ +Version:", text)),
    )


def is_newer_glibc(version, limit):
    """Whether a glibc such as "2.28" lacks that symbol version."""
    if not version.startswith("GLIBC_"):
        return False
    numbers = version.removeprefix("GLIBC_").split(".")
    return not numbers[0].isdigit() or list(map(int, numbers)) > list(map(int, limit.split(".")))
