"""Work for python3, N times: parsing, compiling, JSON, regular expressions and sorting."""
import argparse
import ast
import inspect
import json
import re
import sys

source = inspect.getsource(argparse)
for _ in range(int(sys.argv[1])):
    tree = ast.parse(source)
    compile(tree, "argparse", "exec")
    words = re.findall(r"\w+", ast.unparse(tree))
    rows = [{"word": word, "at": at} for at, word in enumerate(words)]
    sorted(json.loads(json.dumps(rows)), key=lambda row: (row["word"].lower(), -row["at"]))
