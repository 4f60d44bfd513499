"""Inputs as .npy files, each made once, when it is first needed, on every core."""
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from .video import clip_pair

PIECE = 1 << 21
DISTINCT_FRAMES = 10


class InputFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def random(self, name: str, dtype: Any, shape: tuple[int, ...], draw: Callable[[Any, int], Any]) -> Path:
        path = self.folder / f"{name}-{np.dtype(dtype)}-{'x'.join(map(str, shape))}.npy"
        if not path.exists():
            flat = created(path, dtype, shape).reshape(-1)

            def fill(start: int) -> None:
                piece = flat[start:start + PIECE]
                piece[:] = draw(np.random.default_rng([start, *name.encode()]), len(piece))
            with ThreadPoolExecutor() as pool:
                list(pool.map(fill, range(0, len(flat), PIECE)))
        return path

    def uniform(self, type_name: str, *shape: int, name: str = "x") -> Path:
        return self.random(name, f"float{type_name[1:]}", shape, lambda random, n: random.uniform(-1, 2, n))

    def normal(self, *shape: int) -> Path:
        return self.random("normal", np.float32, shape, lambda random, n: random.standard_normal(n))

    def keys(self, rows: int, count: int) -> Path:
        return self.random(f"keys{count}", np.int64, (rows,), lambda random, n: random.integers(0, count, n))

    def clip(self, frames: int, height: int, width: int) -> dict[str, Path]:
        """A few frames, repeated, for each plane of each side."""
        paths = {f"{side}_{plane}": self.folder / f"{side}_{plane}.npy"
                 for side in ("ref", "dis") for plane in ("y", "cb", "cr")}
        if not all(path.exists() for path in paths.values()):
            for name, few in clip_pair(min(frames, DISTINCT_FRAMES), height, width).items():
                whole = created(paths[name], np.uint8, (frames, *few.shape[1:]))
                for frame in range(frames):
                    whole[frame] = few[frame % len(few)]
        return paths


def created(path: Path, dtype: Any, shape: tuple[int, ...]) -> Any:
    open_memmap: Any = np.lib.format.open_memmap
    return open_memmap(path, "w+", dtype, shape)
