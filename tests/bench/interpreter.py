"""Work for python3: parsing, compiling, JSON, regular expressions and sorting."""
import argparse
import ast
import inspect
import json
import re

source = inspect.getsource(argparse)
for _ in range(25):
    tree = ast.parse(source)
    compile(tree, "argparse", "exec")
    words = re.findall(r"\w+", ast.unparse(tree))
    rows = [{"word": word, "at": at} for at, word in enumerate(words)]
    sorted(json.loads(json.dumps(rows)), key=lambda row: (row["word"].lower(), -row["at"]))
