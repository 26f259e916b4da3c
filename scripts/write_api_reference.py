"""Write docs/api.md from the docstrings: python -m scripts.write_api_reference"""

import ast
import inspect
import re
import sys
import textwrap
from dataclasses import is_dataclass
from itertools import pairwise

import scorewell as sw
from benchmarks.harness import DOCS, markdown
from scorewell.results.base import Result

WIDTH = 100
VERBS = [
    *(sw.evaluate, sw.compare, sw.validate, sw.cross_validate, sw.tune, sw.ols),
    *(sw.monitor, sw.profile, sw.load),
]
TOOLS = [sw.Evaluator, sw.Metric, sw.Profile, sw.InputError]
RESULTS = [Result, sw.Evaluation, sw.Comparison, sw.Tuning, sw.Monitoring, sw.Estimate, sw.Finding]

ONLY = {
    sw.Metric: {
        *("name", "formula", "summary", "better", "range", "meaning", "undefined", "baseline"),
        "from_loss",
    },
    sw.Profile: {"rows", "days", "notes", "confidence", "save"},
}
"""The members that are for users, where most of a class's are for scorewell itself."""
INTERNAL = re.compile(r"_.*|.*records?|tables|format|score_bins")
"""Members that only build tables and files, or that a method already offers."""

INTRODUCTION = """\
# API reference

<!-- Written from the docstrings by `python -m scripts.write_api_reference`. -->

This page lists all that `import scorewell as sw` offers. In Python, `help` shows the same text.
If you are new, start with a worked guide, such as [a model card](guides/model-card.md).

{contents}

The examples leave out `sw.`, as if after:

```python
>>> from scorewell import Evaluator, {verbs}

```"""
METRICS = """\
## scorewell.metrics

These take the same arguments as [scikit-learn's functions](scikit-learn.md), and give plain numbers
with no intervals: `from scorewell.metrics import roc_auc_score`."""


def reference():
    parts = parts_of(RESULTS)
    sections = {
        "Functions": VERBS,
        "Classes": TOOLS,
        "Results": RESULTS,
        "Parts of results": sorted(parts, key=lambda each: each.__name__),
    }
    contents = [
        f"- **{title}:** {', '.join(map(link, members))}"
        for title, members in sections.items()
        if title != "Parts of results"
    ]
    contents.append("- [Parts of results](#parts-of-results)")
    contents.append("- [`scorewell.metrics`](#scorewellmetrics)")
    verbs = ", ".join(verb.__name__ for verb in VERBS if ">>>" in verb.__doc__)
    blocks = [INTRODUCTION.format(contents="\n".join(contents), verbs=verbs)]
    for title, members in sections.items():
        blocks.append(f"## {title}")
        for member in members:
            blocks.append(f"### {heading(member)}")
            blocks += of_class(member) if inspect.isclass(member) else of_function(member, "sw.")
    functions = [[f"`{name}`", summary(getattr(sw.metrics, name))] for name in sw.metrics.__all__]
    return "\n\n".join([*blocks, METRICS, table(["Name", "Gives"], functions)]) + "\n"


def heading(member):
    """Functions have their prefix, so that `profile` and `Profile` get different anchors."""
    return member.__name__ if inspect.isclass(member) else f"sw.{member.__name__}"


def link(member):
    return f"[`{member.__name__}`](#{heading(member).lower().replace('.', '')})"


def table(header, rows):
    return markdown(header, [[cell.replace("|", r"\|") for cell in row] for row in rows])


def one_line(text):
    return " ".join(text.split())


def summary(member):
    return one_line(inspect.getdoc(member).partition("\n\n")[0])


def of_function(function, prefix=""):
    return [signature(function, prefix), *prose(inspect.getdoc(function))]


def signature(function, prefix):
    """Without annotations, most of which are `Any`: the arguments' text says what they take."""
    whole = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty)
        for each in whole.parameters.values()
        if each.name != "self"
    ]
    bare = whole.replace(parameters=parameters, return_annotation=whole.empty)
    lines = textwrap.fill(f"{prefix}{function.__name__}{bare}", WIDTH, subsequent_indent="    ")
    return f"```text\n{lines}\n```"


def arguments_in(docstring):
    """What its `Args` section says of each argument."""
    section = docstring.partition("Args:\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", section, re.MULTILINE)
    return {name: one_line(text) for name, text in entries}


def prose(docstring):
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith("Args:"):
            rows = [[f"`{name}`", text] for name, text in arguments_in(paragraph).items()]
            yield table(["Argument", "Meaning"], rows)
        elif paragraph.startswith(">>>"):
            yield f"```python\n{paragraph}\n\n```"
        else:
            yield paragraph


def of_class(cls):
    if not (is_dataclass(cls) or issubclass(cls, Exception)):
        yield signature(cls, "sw.")
    if docstring := ast.get_docstring(definition(cls)):
        yield from prose(docstring)
    if bases := [link(base) for base in cls.__bases__ if is_dataclass(base)]:
        yield f"It also has the members of {' and '.join(bases)}."
    rows = [
        [f"`{name}`", linked(annotation, cls), one_line(text)]
        for name, annotation, text in attributes(cls)
    ]
    if any(text for *_, text in rows):
        yield table(["Field", "Type", "Meaning"], rows)
    elif rows:
        yield table(["Field", "Type"], [row[:2] for row in rows])
    for name in methods(cls):
        yield f"#### {cls.__name__}.{name}"
        yield from of_function(getattr(cls, name))


def definition(cls):
    return ast.parse(inspect.getsource(cls)).body[0]


def is_shown(cls, name):
    return name in ONLY[cls] if cls in ONLY else not INTERNAL.fullmatch(name)


def attributes(cls):
    """The name, the annotation and the docstring of each of its own fields and properties."""
    for node, after in pairwise([*definition(cls).body, None]):
        if is_field(node) and is_shown(cls, node.target.id):
            text = after.value.value if isinstance(after, ast.Expr) else ""
            yield node.target.id, ast.unparse(node.annotation), text
        elif is_property(node) and is_shown(cls, node.name):
            yield node.name, ast.unparse(node.returns), ast.get_docstring(node) or ""


def is_field(node):
    return isinstance(node, ast.AnnAssign) and "ClassVar" not in ast.unparse(node.annotation)


def is_property(node):
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    return any(ast.unparse(each).endswith("property") for each in decorators)


def methods(cls):
    """Its own that have a docstring, by name."""
    return {
        node.name: node
        for node in definition(cls).body
        if isinstance(node, ast.FunctionDef) and not is_property(node)
        if is_shown(cls, node.name) and ast.get_docstring(node)
    }


def named_in(annotation, cls):
    """The dataclasses in an annotation of one of its members."""
    names = vars(sys.modules[cls.__module__])
    return [names[word] for word in re.findall(r"\w+", annotation) if is_dataclass(names.get(word))]


def linked(annotation, cls):
    """An annotation in plain words, with a link to each dataclass in it."""
    plain = re.sub(r"Literal\[(.*?)\]", lambda found: found[1].replace(",", " |"), annotation)
    plain = plain.replace("[", r"\[").replace(" | ", " or ")
    for each in named_in(annotation, cls):
        plain = re.sub(rf"\b{each.__name__}\b", link(each), plain)
    return plain


def parts_of(results):
    """The other dataclasses that a user can reach from these."""
    reached = list(results)
    for cls in reached:  # It grows as we go.
        annotations = [annotation for _, annotation, _ in attributes(cls)]
        annotations += [ast.unparse(method.returns) for method in methods(cls).values()]
        for each in (*cls.__bases__, *named_in(" ".join(annotations), cls)):
            if is_dataclass(each) and each not in reached:
                reached.append(each)
    return reached[len(results) :]


if __name__ == "__main__":
    (DOCS / "api.md").write_text(reference(), encoding="utf-8")
