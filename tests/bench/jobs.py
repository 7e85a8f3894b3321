"""Times `query_table` on a large CSV file, and scoped searches of many documents. It needs GNU time.

Each time is that of a whole process. It exits 1 if a sum is wrong, or misses 2 s at first or 200 ms when
asked again.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import new_project, reigner

ROUNDS = 5
REGIONS = ["North", "South", "East", "West"]


def median_seconds(project: Path, *args: str) -> float:
    return statistics.median(reigner(project, *args).seconds for _ in range(ROUNDS))


def sums(project: Path, rows: int) -> bool:
    rng = random.Random(1)
    cents = [rng.randrange(1, 500_000) for _ in range(rows)]
    lines = ["Order,Date,Region,Customer,Quantity,Amount"]
    for number, amount in enumerate(cents):
        date = f"{rng.randint(1, 28)}/{rng.randint(1, 12)}/2024"
        customer = f"Customer {rng.randrange(5000)}"
        money = f'"${amount / 100:,.2f}"'
        lines.append(f"{number:07},{date},{rng.choice(REGIONS)},{customer},{rng.randint(1, 40)},{money}")
    (new_project(project) / "orders.csv").write_text("\n".join(lines))
    reigner(project, "ingest")

    def call(sql: str) -> list[str]:
        return ["tool", "call", "query_table", json.dumps({"path": "orders.csv", "sql": sql})]

    total = call("SELECT sum(Amount) FROM t")
    first = reigner(project, *total)
    again = median_seconds(project, *total)
    by_region = call("SELECT Region, sum(Amount) FROM t WHERE Date >= '2024-07' GROUP BY 1")
    grouped = median_seconds(project, *by_region)
    print(f"{rows:,} rows: first sum {first.seconds:.3f} s in {first.mebibytes:.0f} MiB, again {again:.3f} s")
    print(f"  another query, filtered and grouped: {grouped:.3f} s")
    is_right: bool = json.loads(first.stdout)["rows"] == [[sum(cents) / 100]]
    if not is_right:
        print(f"  the sum is wrong: {first.stdout}")
    return is_right and first.seconds < 2 and again < 0.2


def scopes(project: Path, documents: int) -> None:
    rng = random.Random(1)
    raw = new_project(project)
    for number in range(documents):
        file = raw / f"team-{number % 100}/note-{number}.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text("The weir " + " ".join(f"word{rng.randrange(2000)}" for _ in range(60)))
    reigner(project, "ingest")
    for name, flags in [("no scope", []), ("1%", ["--in", "team-7"]), ("99%", ["--in", "!team-7/**"])]:
        search = median_seconds(project, "search", "weir word7", *flags)
        listing = median_seconds(project, "tool", "call", "list_documents", *flags)
        print(f"{documents:,} documents, {name}: search {search:.3f} s, list_documents {listing:.3f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--documents", type=int, default=20_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        is_met = sums(Path(folder) / "sums", options.rows)
        scopes(Path(folder) / "scopes", options.documents)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
