"""The race of the remedies, and one proposer of candidates in each file."""
