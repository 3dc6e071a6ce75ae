"""Keeps costly work on one tenant's object away from the event loop, which everything else in a replica shares.

Work is first tried in place, under a small budget. What exceeds that, or is plainly large, is done again in a child
process, under hard limits. Both steps rest on the work being pure, as rules are: it may be cut off and repeated.
"""
