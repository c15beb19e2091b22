"""The search for rules that give some values. Induction and repair share it."""
