"""Measure the rows that have changed, record them, fill the docs' tables, and check the targets."""

import argparse
import math
import re
import signal
import sys
import time
from dataclasses import dataclass, field

import records
from publish import Publisher
from rich import box
from rich.console import Console
from rich.table import Table
from rows import ROUTED, SLOW, Row
from verdicts import Target, targets

from curvesmith.errors import CurvesmithError
from curvesmith.measure.subjects import pick

_PROMINENCE = {"README": 8, "which-core": 4}


@dataclass
class Job:
    """A row, the figures that are wanted of it, and the pages and target files that want them."""

    row: Row
    record: records.Record
    figures: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        """A slow row stays slow, even if a cache once answered it at once."""
        guess = self.row.guessed_seconds
        return guess if guess > SLOW else self.record.get("seconds") or guess

    @property
    def rank(self) -> tuple[float, str]:
        prominence = max(_PROMINENCE.get(place, 1) for place in self.places)
        return self.seconds / prominence, self.row.name

    def matches(self, patterns: list[str]) -> bool:
        text = " ".join([self.row.name, *sorted(self.places), "pnr" * (self.row.kind in ROUTED)])
        return all(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)

    def update(self, again: bool = False) -> str:
        start, digest = time.monotonic(), self.row.digest()
        is_whole = self.figures <= self.record.get("figures", {}).keys()
        if digest == self.record.get("digest") and is_whole and not again:
            if not records.is_in_history(self.record["commit"]):
                records.save(self.row.name, self.record | {"commit": records.commit()})
            return "unchanged"
        commit, found = records.commit(), self.row.measure()
        self.record = {
            "commit": commit,
            "digest": digest,
            "figures": {name: pick(found, name) for name in sorted(self.figures)},
            "seconds": round(time.monotonic() - start, 1),
            "seed": self.row.seed,
            "tools": self.row.tools(),
        }
        records.save(self.row.name, self.record)
        return f"{self.record['figures']} in {self.record['seconds']} s"


def all_jobs() -> list[Job]:
    """Every row that a table or a target names: the cheapest and most prominent first."""
    publisher = Publisher(known := records.load())
    publisher.files()
    wanted = [(target.group, target.row, target.figures) for target in targets()]
    for page, cited in publisher.cited.items():
        wanted += [(page.stem, row, figures) for row, figures in cited.items()]
    jobs: dict[Row, Job] = {}
    for place, row, figures in wanted:
        job = jobs.setdefault(row, Job(row, known.get(row.name, {})))
        job.figures |= figures
        job.places.add(place)
    return sorted(jobs.values(), key=lambda job: job.rank)


def work(jobs: list[Job], budget: float, slow: bool, again: bool) -> bool:
    """Return whether no row failed. The end of the budget stops a row, as Ctrl-C does."""
    deadline, is_sound = time.monotonic() + budget, True
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0 if budget == math.inf else budget)
        for job in jobs:
            if job.seconds > SLOW and not slow:
                outcome = "left out, since it needs --slow"
            elif job.seconds > deadline - time.monotonic():
                outcome = "left out for lack of time"
            else:
                try:
                    outcome = job.update(again)
                except CurvesmithError as error:
                    outcome, is_sound = f"ERROR: {error}", False
            print(f"{job.row.name}: {outcome}", file=sys.stderr)
    except KeyboardInterrupt:
        print("Stopped. Every finished row is saved.", file=sys.stderr)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    return is_sound


def judge(chosen: list[Target]) -> bool:
    """Print the targets beside their figures, and return whether all are as declared."""
    known, verdicts = records.load(), []
    table = Table("Row", "Figure", "Target", "Measured", "On", "", "To beat", box=box.MARKDOWN)
    for target in chosen:
        record = known.get(target.row.name, {})
        verdicts.append(target.verdict(record))
        bound = f"{'≤' if target.is_most else '≥'} {target.bound:,}"
        value = record.get("figures", {}).get(target.figure)
        measured = ("", "") if value is None else (f"{value:,}", record["commit"])
        table.add_row(target.row.name, target.figure, bound, *measured, verdicts[-1], target.beat)
    if chosen:
        Console(width=None if sys.stdout.isatty() else 240, markup=False).print(table)
    return not any(verdict.isupper() for verdict in verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="keep the rows whose name or page matches all, as in: fast xc7")
    add("--quick", action="store_true", help="cycle counts only")
    add("--minutes", type=float, default=math.inf, help="stop after this long")
    add("--slow", action="store_true", help="also measure the rows of over ten minutes")
    add("--again", action="store_true", help="also measure the rows that have not changed")
    add("--list", action="store_true", help="only list the rows, in the order of measuring")
    add("--tables", action="store_true", help="only fill the tables from results.json")
    arguments, options = parser.parse_known_args()  # A row's name may hold options.
    if not arguments.minutes > 0:
        parser.error("--minutes must be above 0")
    patterns = arguments.patterns + options + ["^cycles "] * arguments.quick
    jobs = [job for job in all_jobs() if job.row.kind != "once" and job.matches(patterns)]
    jobs = [job for job in jobs if job.row.name == " ".join(patterns)] or jobs
    if not jobs:
        parser.error("no row matches")
    if arguments.list:
        for job in jobs:
            print(f"{job.seconds:6.0f} s  {job.record.get('commit', 'never'):8}  {job.row.name}")
        return 0
    budget, rows = 60 * arguments.minutes, {job.row for job in jobs}
    is_sound = arguments.tables or work(jobs, budget, arguments.slow, arguments.again)
    Publisher(records.load()).write()
    if arguments.tables:
        return 0
    return int(not (judge([target for target in targets() if target.row in rows]) and is_sound))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CurvesmithError, re.error) as error:
        sys.exit(f"error: {error}")
