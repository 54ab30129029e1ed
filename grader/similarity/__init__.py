"""Finds the most alike pairs among a class's hand-ins. It runs none of their code.

1. `comparing` is the way in. It has the rest done in processes of their own.
2. `normalising` makes trees of a hand-in, without what cannot matter to its result.
3. `fingerprints` describes them by features that no renaming or reordering changes.
4. `pairing` weighs the features by their rarity in the class, and finds who shares them.
5. `side_by_side` shows a pair.
"""
