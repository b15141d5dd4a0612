"""Make the invented shop data in this folder: `python examples/make_examples.py`."""

import csv
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

# department: {category: {product: the share of baskets that it lands in for no particular reason}}
RANGE = {
    "fresh food": {
        "dairy": {"whole milk": 0.18, "oat milk": 0.04, "butter": 0.06, "eggs": 0.11, "yogurt": 0.09},
        "cheese": {"cheddar": 0.06, "parmesan": 0.01, "mozzarella": 0.015, "brie": 0.01},
        "fruit": {"bananas": 0.15, "apples": 0.11, "strawberries": 0.03, "limes": 0.015},
        "vegetables": {"tomatoes": 0.08, "onions": 0.08, "carrots": 0.06, "avocados": 0.03, "basil": 0.005},
        "meat": {"bacon": 0.02, "burgers": 0.008, "chicken": 0.07},
        "bakery": {"bread": 0.16, "baguette": 0.03, "burger buns": 0.006, "croissants": 0.04},
    },
    "groceries": {
        "cooking": {"spaghetti": 0.025, "pasta sauce": 0.015, "rice": 0.05, "flour": 0.015, "sugar": 0.03},
        "breakfast": {"cereal": 0.02, "jam": 0.012, "honey": 0.02},
        "snacks": {"tortilla chips": 0.025, "salsa": 0.005, "chocolate": 0.09, "biscuits": 0.06},
    },
    "drinks": {
        "hot drinks": {"ground coffee": 0.05, "coffee filters": 0.004, "tea": 0.05},
        "soft drinks": {"cola": 0.05, "diet cola": 0.04, "orange juice": 0.06, "tonic water": 0.012},
        "alcohol": {"beer": 0.06, "red wine": 0.04, "gin": 0.006},
    },
    "household": {"cleaning": {"washing-up liquid": 0.03, "kitchen roll": 0.04, "charcoal": 0.002}},
}
# errand: (the share of baskets that it starts, {product: its chance on that errand})
ERRANDS = {
    "pasta": (0.07, {"spaghetti": 0.9, "pasta sauce": 0.8, "parmesan": 0.4}),
    "breakfast": (0.07, {"cereal": 0.85, "whole milk": 0.85}),
    "toast": (0.04, {"jam": 0.75, "bread": 0.9}),
    "nachos": (0.04, {"tortilla chips": 0.9, "salsa": 0.8}),
    "coffee": (0.03, {"coffee filters": 0.7, "ground coffee": 0.9}),
    "cocktails": (0.025, {"gin": 0.9, "tonic water": 0.85}),
    "fry-up": (0.04, {"bacon": 0.9, "eggs": 0.85}),
    "salad": (0.022, {"mozzarella": 0.9, "tomatoes": 0.9, "basil": 0.35}),
    "barbecue": (0.025, {"burgers": 0.9, "burger buns": 0.85, "charcoal": 0.3}),
}
# So that stores, and months, have something to differ in.
STORE_HABITS = {"Harbour": {"cocktails": 3.0}, "Market Street": {}, "Station": {"coffee": 3.0, "pasta": 0.5}}
MONTH_HABITS = {4: {"barbecue": 0.1}, 5: {"barbecue": 5.0}}
# At the till, whoever takes the first leaves the second on the shelf.
RIVALS = {"whole milk": "oat milk"}
# A product's price is its own, or else its category's.
PRICES = {
    **{"dairy": 1.6, "cheese": 3.2, "fruit": 1.5, "vegetables": 1.1, "meat": 4.5, "bakery": 1.4},
    **{"cooking": 1.8, "breakfast": 2.6, "snacks": 1.9, "hot drinks": 3.5, "soft drinks": 1.3},
    **{"alcohol": 7.0, "cleaning": 2.2, "gin": 16.0, "coffee filters": 1.5, "charcoal": 6.0},
}

CATEGORIES = {category: products for shelves in RANGE.values() for category, products in shelves.items()}
PRODUCTS = {product: share for products in CATEGORIES.values() for product, share in products.items()}
SKUS = {product: f"{101 + number:04}" for number, product in enumerate(PRODUCTS)}
CATEGORY_OF = {product: category for category, products in CATEGORIES.items() for product in products}


def basket(rng: random.Random, habits: dict[str, float]) -> list[str]:
    """Only `random()` is used, since its sequence is the same in every Python version."""
    chances = list(PRODUCTS.items())
    for errand, (share, products) in ERRANDS.items():
        if rng.random() < share * habits.get(errand, 1):
            chances += products.items()
    bought = dict.fromkeys(product for product, chance in chances if rng.random() < chance)
    return sorted(bought, key=lambda _: rng.random()) or basket(rng, habits)


def till_lines(rng: random.Random) -> Iterator[Sequence[object]]:
    """Each store numbers its own receipts. A few products are handed back at the till, or days later."""
    yield "store", "date", "receipt", "sku", "name", "quantity", "price"
    receipts = dict.fromkeys(STORE_HABITS, 1000)
    for day in (date(2026, 4, 1) + timedelta(days) for days in range(61)):
        for store in list(STORE_HABITS) * 10:
            receipts[store] += 1
            products = basket(rng, STORE_HABITS[store] | MONTH_HABITS[day.month])
            lines = [(product, 1 + int(3 * rng.random() ** 4)) for product in products]
            if (luck := rng.random()) < 0.03:
                refund = (lines[0][0], -lines[0][1])
                lines = [refund] if luck < 0.01 else [*lines, refund]
            left = {RIVALS.get(product) for product, _ in lines}
            for product, quantity in lines:
                if product not in left:
                    price = PRICES.get(product, PRICES[CATEGORY_OF[product]])
                    yield store, day, receipts[store], SKUS[product], product, quantity, f"{price:.2f}"


def taxonomy() -> Iterator[Sequence[str]]:
    yield "item", "parent"
    for department, shelves in RANGE.items():
        for category, products in shelves.items():
            yield from ((SKUS[product], category) for product in products)
            yield category, department


def product_list() -> Iterator[Sequence[str]]:
    """The same tree as a shop keeps it, with a column for each level."""
    yield "sku", "aisle", "department"
    for department, shelves in RANGE.items():
        for category, products in shelves.items():
            yield from ((SKUS[product], category, department) for product in products)


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def main(folder: Path) -> None:
    rng = random.Random(1)
    write(folder / "shop.csv", (basket(rng, {}) for _ in range(5000)))
    write(folder / "till.csv", till_lines(random.Random(2)))
    write(folder / "taxonomy.csv", taxonomy())
    write(folder / "products.csv", product_list())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
