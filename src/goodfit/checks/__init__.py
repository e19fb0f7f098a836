"""The data checks, one to a file, each with a policy of the numbers that decide it.

A comment gives the source of the numbers below it. "Convention" is a statistical one, "Cost" is a
limit on time or memory, and "Tuned" was chosen by trial on simulated and real tables.
"""
