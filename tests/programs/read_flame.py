"""read_flame.py FILE: a line for each box of a flame graph, with tabs between these fields.

Its path, found from the geometry alone; its width in percent; its colour; its label; its figures.
"""
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"
SLACK = 1e-4

open_boxes = []
ends = {}
for group in ElementTree.parse(sys.argv[1]).find(f"{SVG}svg[@id='boxes']"):
    rect = group.find(SVG + "rect")
    start, width, top = (float(rect.get(key).rstrip("%")) for key in ("x", "width", "y"))
    name, *figures = group.findtext(SVG + "title").split("\n")
    while open_boxes and open_boxes[-1][0] >= top:
        open_boxes.pop()
    _, least, most, _ = open_boxes[-1] if open_boxes else (0, 0, 100, "")
    assert top == 17 * len(open_boxes), f"{name} hangs from nothing"
    assert least - SLACK <= start and start + width <= most + SLACK, f"{name} sticks out"
    assert ends.get(top, 0) <= start + SLACK, f"{name} overlaps its neighbour"
    ends[top] = start + width
    open_boxes.append((top, start, start + width, name))
    print(";".join(box[3] for box in open_boxes), f"{width:.2f}",
          group.get("class").removesuffix(" wide"), group.findtext(SVG + "text", ""),
          " / ".join(figures), sep="\t")
