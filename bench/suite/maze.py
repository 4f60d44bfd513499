"""examples/maze.fb at full size, beside the same method in NumPy."""
import tempfile
from functools import partial
from typing import Any

import floatyboat
import numpy as np

from . import ours
from .contest import Settings, expect_same, figure, heading, row
from .memory import peak_of
from .timing import Call

PROGRAM = ours.KERNELS.parent.parent / "examples/maze.fb"
SHAPE = 7793, 768
BLOCK_ROWS = 128  # whose scores stay in the cache for all six passes


def first_rows(x: Any, ends: Any) -> Any:
    """Where each column first has its end. `argmin` down columns takes several times as long."""
    rows, columns = np.divmod(np.flatnonzero(x == ends), x.shape[1])
    return rows[np.unique(columns, return_index=True)[1]]


def with_numpy(x: Any) -> Any:
    """It rounds in the type of `x`, and leaves out what random data never needs: ties, zero rows and padding."""
    least, most = x.min(axis=0), x.max(axis=0)
    pool, places = np.unique([first_rows(x, least), first_rows(x, most)], return_inverse=True)
    low, high = places.reshape(2, -1).astype(np.int32)
    # A row's own length does not change its ranking.
    scores = x @ (x[pool] / np.linalg.norm(x[pool], axis=1, keepdims=True)).T
    middle, step = (least + most) / 2, high - low
    exits = np.empty((len(x), 6), np.int64)
    for start in range(0, len(x), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        all_scores = scores[block].ravel()
        starts = np.arange(0, all_scores.size, len(pool))
        chosen = ((x[block] < middle) * step + low + starts[:, None]).ravel()
        kept = np.full_like(all_scores, -np.inf)
        kept[chosen] = all_scores[chosen]
        for k in range(6):
            exits[block, k] = best = kept.reshape(len(starts), -1).argmax(axis=1)
            kept[starts + best] = -np.inf
    return pool[exits]


def compare(settings: Settings) -> None:
    heading(f"The maze of {SHAPE[0]:,} by {SHAPE[1]}", "Embeddings", "Floatyboat, ms", "NumPy, ms", "NumPy / ours",
            "Rows that NumPy gets wrong", "Our peak, MB")
    program = floatyboat.load(PROGRAM, workers=settings.workers)
    draw = np.random.default_rng(1)
    for title, x in ("Normal", draw.standard_normal(SHAPE, np.float32)), ("Uniform", draw.random(SHAPE, np.float32)):
        exits = program(embeddings=x)["exits"]
        expect_same("the maze", exits, with_numpy(x.astype(np.float64)), 0)
        wrong = np.count_nonzero((with_numpy(x) != exits).any(axis=1))
        calls: dict[str, Call] = {"ours": ours.entry(program, {"embeddings": x}), "peer": partial(with_numpy, x)}
        own, peer = settings.timer.race(calls).values()
        with tempfile.TemporaryDirectory() as folder:
            np.save(f"{folder}/x.npy", x)
            peak = peak_of(str(PROGRAM), f"embeddings={folder}/x.npy", "--out", folder)
        row(title, figure(1e3 * own), figure(1e3 * peer), figure(peer / own), str(wrong), f"{peak / 1e6:.0f}")
