"""The peers. Each gives its median time, by the wall clock and up to a synchronisation, and its answer."""
import ctypes
import importlib
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import numpy as np

SECONDS = 0.3
Timed = tuple[float, Any]

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"


def build_cub(folder: Path) -> ctypes.CDLL:
    nvcc, library = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc", folder / "cub.so"
    done = subprocess.run([nvcc, "-O3", "-arch=native", "-shared", "-Xcompiler", "-fPIC", "-o", library,
                           Path(__file__).with_name("cub.cu")], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"nvcc failed: {done.stderr}")
    return ctypes.CDLL(str(library))


class Peers:
    """Those that are `wanted` start compiling and importing at once, which takes seconds."""

    def __init__(self, folder: Path, wanted: set[str], on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        importer = ThreadPoolExecutor(1)
        self.modules = {name: importer.submit(importlib.import_module, name) for name in sorted(wanted - {"cub"})}
        if "cub" in wanted:
            self.library = ThreadPoolExecutor(1).submit(build_cub, folder)

    def versions(self) -> list[str]:
        return [f"{name} {module.result().__version__}" for name, module in self.modules.items()
                if not module.exception()]

    def timed(self, call: Callable[[], Any]) -> Timed:
        """The first call, which may compile, is not counted."""
        wait(self.modules.values())  # an import would compete for the interpreter's lock
        answer = call()
        seconds: list[float] = []
        while sum(seconds) < SECONDS:
            del answer
            start = time.perf_counter()
            answer = call()
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds), answer

    def cub(self, is_scan: bool, x: Any) -> Timed:
        library = self.library.result()
        library.cub_message.restype = ctypes.c_char_p

        def check(status: int) -> None:
            if status != 0:
                raise RuntimeError(library.cub_message(status).decode())
        answer = np.empty(x.shape if is_scan else ())
        check(library.cub_prepare(ctypes.c_void_p(x.ctypes.data), len(x), is_scan))
        seconds, _ = self.timed(lambda: check(library.cub_run()))
        check(library.cub_finish(ctypes.c_void_p(answer.ctypes.data)))
        return seconds, answer

    def jax(self, kernel: str, x: Any) -> Timed:
        jax: Any = self.modules["jax"].result()
        function = getattr(importlib.import_module("suite.with_jax"), kernel)
        # That module chose the CPU, but JAX reads the choice only at its first work.
        jax.config.update("jax_platforms", "cuda" if self.on_gpu else "cpu")
        placed = jax.device_put(np.asarray(x))
        if self.on_gpu and any(device.platform == "cpu" for device in placed.devices()):
            raise RuntimeError("JAX is not on the GPU")
        seconds, answer = self.timed(lambda: function(placed).block_until_ready())
        return seconds, np.asarray(answer)

    def torch(self, function: Callable[..., Any], is_deterministic: bool, *arrays: Any) -> Timed:
        torch: Any = self.modules["torch"].result()
        torch.use_deterministic_algorithms(is_deterministic)
        torch.set_float32_matmul_precision("highest")
        placed = [torch.from_numpy(np.asarray(array)).to("cuda" if self.on_gpu else "cpu") for array in arrays]

        def call() -> Any:
            answer = function(*placed)
            if self.on_gpu:
                torch.cuda.synchronize()
            return answer
        seconds, answer = self.timed(call)
        return seconds, answer.cpu().numpy()

    def index_add(self, keys: Any, x: Any, k: Any) -> Timed:
        return self.torch(lambda keys, x: x.new_zeros(k).index_add_(0, keys, x), True, keys, x)

    def product(self, a: Any, b: Any) -> Timed:
        return self.torch(lambda a, b: a @ b, False, a, b)
