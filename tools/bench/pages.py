"""The tables in the docs. Each stands under a comment with its title, by which it is replaced."""

import re
from pathlib import Path

from tools.bench.table import line

DOCS = Path(__file__).resolve().parents[2] / "docs"
_TABLE = re.compile(r"^<!-- table: (.+) -->\n\n((?:\|.*\n)*)", re.M)

GOALS = [  # the goal, its ratio, its aim, the suite, the table, and which of that table's rows
    ("Time to a target, 1 worker", "2", "3", "races", "Time to a target", r"1 \|"),
    ("8 workers", "5", "8", "races", "Time to a target", r"8 \|"),
    ("32 workers", "5", "10", "races", "Time to a target", r"32 \|"),
    ("Targets reached, in each group", "1", "1.25", "races", "By function group", ""),
    ("Small budgets: TPE; GPSampler", "2; 1", "3; 2", "races", "Small budgets", ""),
    ("Few, slow solves", "2", "3", "races", "Other races", "200 trials"),
    ("Mixed spaces", "2", "3", "races", "Other races", "Integers|The same"),
    ("Several objectives", "2", "4", "objectives", "Several objectives", ""),
    ("Constraints", "2", "3", "constraints", "Constraints", ""),
    ("Tours: the gap", "half; 2%", "1%", "tours", "Tours and assignments", ""),
    ("Symbolic regression", "2", "5", "formulas", "Structures", ""),
    ("Live tuning: regret", "0.7 at most", "0.5", "live", "Live tuning", ""),
    ("`cma`, one at a time", "2", "3", "cost", "Cost per trial", r"`cma` \| one"),
    ("`ga`, one at a time", "2", "4", "cost", "Cost per trial", r"`ga` \| one"),
    ("`pso`, `es`, `ep`, `aco`, `de`", "10", "20", "cost", "Cost per trial", ".*Nevergrad"),
    ("`nsga2`, one at a time", "10", "20", "cost", "Cost per trial", r"`nsga2` \| one"),
    ("`cma`, in batches", "2", "4", "cost", "Cost per trial", r"`cma` \| batch"),
    ("Others, in batches", "2", "5", "cost", "Cost per trial", r"`(?!cma)\w+` \| batch"),
    ("`auto` with its model", "1", "2", "cost", "Cost per trial", "`auto`"),
    ("Served, on disk before each reply", "7", "15", "served", "Served", "`full`"),
    ('Served, `durability="process"`', "15", "30", "served", "Served", "`process`"),
    ("Mamdani, one call", "80", "300", "fuzzy", "Fuzzy systems", "Mamdani, one"),
    ("Sugeno, one call", "15", "40", "fuzzy", "Fuzzy systems", "Sugeno, one"),
    ("Either, a row of 10,000", "4", "15", "fuzzy", "Fuzzy systems", ".*a row"),
    ("Slowest fuzzy step", "0.2 ms at most", "0.1", "fuzzy", "A control step", ""),
    ("Slowest call of a study", "1 ms at most", "0.5", "footprint", "Footprint", "Slowest"),
    ("Import, over numpy's", "1.5 at most", "1.2", "footprint", "Footprint", "`import"),
    ("A served study's memory", "80 MB at most", "50", "footprint", "Footprint", "Memory"),
    ("Trial 100,000 over 1,000", "1.1 at most", "", "footprint", "Footprint", "Trial"),
]


def tables():
    """The lines of each table in the docs, by its title."""
    found = (_TABLE.findall(page.read_text("utf-8")) for page in DOCS.glob("*.md"))
    return {title: text.splitlines() for page in found for title, text in page}


def scorecard():
    """How each goal stands, by the verdicts in the tables."""
    known = tables()
    lines = [line("Goal", "Must", "Aim", "Met", "Suite"), line(*["---"] * 5)]
    for goal, must, aim, suite, title, pattern in GOALS:
        rows = [row for row in known[title] if re.match(pattern, row[2:])]
        met, missed = (sum(row.endswith(end) for row in rows) for end in ("met |", "missed** |"))
        share = f"{met} of {met + missed}"
        link = f"[{goal}](#{title.lower().replace(' ', '-')})"
        lines.append(line(link, must, aim, f"**{share}**" if missed else share, f"`{suite}`"))
    return lines


def _write(made):
    def renewed(match):
        lines = made.get(match[1]) or match[2].splitlines()
        return f"<!-- table: {match[1]} -->\n\n" + "".join(f"{each}\n" for each in lines)

    for page in DOCS.glob("*.md"):
        page.write_text(_TABLE.sub(renewed, page.read_text("utf-8")), "utf-8")


def publish(made):
    _write(made)
    _write({"Goals": scorecard()})
    if homeless := made.keys() - tables().keys():
        raise LookupError(f"no page in {DOCS} has a place for the tables {homeless}")
