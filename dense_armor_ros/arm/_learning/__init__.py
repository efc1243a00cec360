"""From blocks to a better model, as plain functions from a state and a block to the next state.

`steps.py` has those functions. The other modules each answer one question for them.
"""
