"""Prints what an SVG file from Graphviz says, whatever its layout: texts.py FILE

Each node, arrow and panel is a line, with its name and its text; "(red)" and "(grey)"
mark those colours, and asterisks italics.
"""

import sys
from xml.etree import ElementTree

COLOURS = {"#cc1f1f": " (red)", "#808080": " (grey)"}

lines = []
for group in ElementTree.parse(sys.argv[1]).iterfind(".//{*}g"):
    if group.get("class") not in ("node", "edge", "cluster"):
        continue
    shapes = [part for part in group if part.get("stroke")]
    name = f"{group.findtext('{*}title')}{COLOURS.get(shapes[0].attrib['stroke'], '')}"
    words = [f"*{text.text}*" if text.get("font-style") else text.text or ""
             for text in group.iterfind("{*}text")]
    lines.append(" ".join([name + ":", *" ".join(words).split()]))
print(*sorted(lines), sep="\n")
