"""Reads the manual's pages: their shell blocks, commands, links and headings."""
import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]

FENCE = re.compile(r"^(?P<mark><!-- not run: .+ -->\n)?```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$", re.M)
# A block that names no language is still a shell block if it starts like one.
COMMAND = re.compile(r"(tileflow|mpirun|srun|meson|cc) |tools/")


class Block(NamedTuple):
    line: int
    text: str
    runs: bool


def shell_blocks(page):
    text = page.read_text()
    return [Block(text.count("\n", 0, fence.start()) + 1, fence["text"], not fence["mark"])
            for fence in FENCE.finditer(text)
            if fence["language"] in ("sh", "bash")
            or not fence["language"] and COMMAND.match(fence["text"])]


def prose(page):
    return FENCE.sub("", page.read_text())


def command_lines(page):
    """The lines of all shell blocks, and the commands that the prose quotes."""
    lines = [line for block in shell_blocks(page)
             for line in block.text.replace("\\\n", " ").splitlines()]
    return lines + re.findall(r"`((?:mpirun [^`]*)?tileflow [^`]+)`", prose(page))


def tileflow_calls(line):
    """The arguments of each call of tileflow in a line, and of the one that `batch` is given."""
    for part in re.split(r"&&|\|\||;|\s\|\s", line):
        match = re.match(r"\s*(?:(?:\w+=\S+|mpirun .*?|srun .*?) )*(?:\S*/)?"
                         r"(?:tileflow|quickstart(?! test\b)) (.*)", part)
        if match:
            yield from filter(None, (shlex.split(call, comments=True) for call in match[1].split(" -- ")))


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\(([^):]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)]
