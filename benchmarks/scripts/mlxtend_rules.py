"""From a file of baskets to rules, by mlxtend at sparkmine's default thresholds. Prints what it found."""

import csv
import sys
from pathlib import Path

import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder


def main(path: Path) -> None:
    baskets = [
        [cell.strip() for cell in row if cell.strip()] for row in csv.reader(path.read_text().splitlines())
    ]
    encoder = TransactionEncoder()
    held = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    rules = association_rules(apriori(held, 0.01, use_colnames=True), len(held), min_threshold=0.5)
    simple = rules["support"][rules["consequents"].map(len) == 1]
    print(len(held), len(simple), int((simple * len(held)).round().sum()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
