"""The names of a result's columns of items."""

SIDES = ("antecedent", "consequent")
NAMES_OF = {"items": "names", "item": "name", **{side: f"{side}_names" for side in SIDES}}
