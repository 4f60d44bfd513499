"""Calls Floatyboat on a pandas frame and on NumPy arrays. Run it with the package installed."""
import datetime
from pathlib import Path

import floatyboat
import numpy as np
import pandas as pd  # type: ignore[import]

HERE = Path(__file__).resolve().parent

# The frame's columns bind by name, and a keyword gives the input that is left.
rainfall = floatyboat.load(HERE / "rainfall.fb")
frame = pd.read_csv(HERE.parent / "weather.csv", parse_dates=["date"])
result = rainfall(frame, since=datetime.date(2031, 4, 10))
print(f"total: {result['total']:.1f}")
for kind, rain in result.labelled("by_kind").items():
    print(f"  {kind}: {rain:.1f}")

# A failure says where in the program it happened.
try:
    rainfall(frame, precipitation=-frame["precipitation"])
except floatyboat.RunError as error:
    print(f"{error.code} on line {error.place.line if error.place else '?'}: {error.message}")

# A replay sum has the same bits on any number of workers.
x = 1 / np.arange(1, 1_000_001)
for workers in (1, 8):
    total = floatyboat.compile("input x: f64[n]; replay s := sum(x); output s", workers=workers)
    print(f"on {workers}: {total(x=x)['s'].hex()}")
