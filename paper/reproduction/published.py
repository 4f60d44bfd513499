"""What Michael Haddon's article and artefact for "The Replay Lattice" (2026) report. No other code repeats it.

A float is compared by its bits. A verdict is a claim that was made in words, and is put here in those of rows.py.
"""

FOUR_FREE_BY_WORKERS = {1: 1.0, 2: 0.0, 4: 1.0}
FOUR_TREE = 0.0
FOUR_SERIAL = 1.0
FOUR_TRUE_SUM = 2.0

VECTORISED_SUM = "moves"

UPSTREAM_TOTAL = "moves"
UPSTREAM_DEMAND = "rejected"

TREE_OVER_CHANGED_FILE = "moves"
DEMAND_WITHOUT_AGREED_INPUT = "rejected"

INCIDENT_LANES = 16
INCIDENT_RECORDING = 1.3078970368951559e-05
INCIDENT_FREE_BY_WORKERS = {
    1: 1.3079261407256126e-05,
    2: 1.3078977872282849e-05,
    3: INCIDENT_RECORDING,
    8: 1.3079010794392332e-05,
}
INCIDENT_RESULT_BY_WORKERS = {1: 1017, 2: 1017, 3: 1695, 8: 1017}
INCIDENT_BLOCKS_OF_64 = 1.3078975639903637e-05

WORKED_VERDICT = "accepted"
WORKED_HEALED = "s"
WORKED_LEAKING_VERDICT = "rejected"
WORKED_LEAKING_BLAMED = "s"

PRICE_LENGTH = 100_000
PRICE_MICROSECONDS = {"approx": 11.63, "replay": 21.74, "exact": 60.82}

LOCAL_PROMISES_ERROR = "none, in CCCL"

ORACLE_PROGRAMS = 2000
ORACLE_DISAGREEMENTS = 0
