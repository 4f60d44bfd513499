"""examples/video on one core, with SSIM beside scikit-image's and OpenCV's, and the memory that a long clip needs."""
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import floatyboat
import numpy as np

from . import ours
from .contest import Settings, expect_same, figure, heading, row
from .memory import peak_of

VIDEO = ours.KERNELS.parent.parent / "examples/video"
METRICS = "ssim", "ms_ssim", "psnr_hvs", "adm"
FRAMES, HEIGHT, WIDTH = 12, 324, 576
LONG_FRAMES = 1000


def clip_pair(frames: int, height: int, width: int) -> dict[str, Any]:
    draw = np.random.default_rng(1)
    planes = {}
    for plane, step in ("y", 1), ("cb", 2), ("cr", 2):
        t, i, j = np.ogrid[:frames, :height // step, :width // step]
        picture = 128 + 70 * np.sin(i / 9 + t) * np.cos(j / 13)
        for clip in "ref", "dis":
            picture = picture + draw.normal(0, 6, picture.shape)
            planes[f"{clip}_{plane}"] = picture.clip(0, 255).astype(np.uint8)
    return planes


def inputs_of(metric: str, planes: dict[str, Any]) -> dict[str, Any]:
    return {name: plane for name, plane in planes.items() if metric == "psnr_hvs" or name.endswith("_y")}


def with_skimage(x: Any, y: Any) -> Any:
    from skimage.metrics import structural_similarity
    return structural_similarity(x, y, gaussian_weights=True, use_sample_covariance=False, data_range=255)


def with_opencv(x: Any, y: Any) -> Any:
    """The same five blurs, but in f32 where the others have f64, and with the shorter formula that has no root."""
    import cv2
    cv2.setNumThreads(1)
    x, y = x.astype(np.float32), y.astype(np.float32)
    mx, my, xx, yy, xy = (cv2.GaussianBlur(p, (11, 11), 1.5)[5:-5, 5:-5] for p in (x, y, x * x, y * y, x * y))
    product, power = mx * my, mx * mx + my * my
    return ((2 * product + 6.5025) * (2 * (xy - product) + 58.5225) /
            ((power + 6.5025) * (xx + yy - power + 58.5225))).mean()


def speeds(settings: Settings) -> None:
    planes = clip_pair(FRAMES, HEIGHT, WIDTH)
    programs = {metric: floatyboat.load(VIDEO / f"{metric}.fb", workers=1) for metric in METRICS}
    calls = {f"`{metric}.fb`": ours.entry(programs[metric], inputs_of(metric, planes)) for metric in METRICS}
    scores = programs["ssim"](**inputs_of("ssim", planes))["float_ssim"]
    for name, peer in ("scikit-image's SSIM", with_skimage), ("OpenCV's SSIM", with_opencv):
        calls[name] = partial(lambda score: list(map(score, planes["ref_y"], planes["dis_y"])), peer)
        expect_same(name, calls[name](), scores, 1e-3)
    seconds = settings.timer.race(calls)
    heading(f"Video at {WIDTH} by {HEIGHT}, on one core", "Metric", "Frames a second", "Time / `ssim.fb`'s")
    for name in seconds:
        row(name, figure(FRAMES / seconds[name]), figure(seconds[name] / seconds["`ssim.fb`"]))


def long_clip(settings: Settings) -> None:
    heading(f"{LONG_FRAMES:,} frames of 1080p, on {settings.workers} cores", "Metric", "Seconds", "Peak, MB")
    planes = clip_pair(1, 1080, 1920)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        for clip in "ref", "dis":
            frame = b"FRAME\n" + b"".join(planes[f"{clip}_{plane}"].tobytes() for plane in ("y", "cb", "cr"))
            with Path(folder, f"{clip}.y4m").open("wb") as file:
                file.writelines([b"YUV4MPEG2 W1920 H1080\n"] + LONG_FRAMES * [frame])
        for metric in METRICS:
            start = time.perf_counter()
            peak = peak_of(f"{VIDEO}/{metric}.fb", f"ref={folder}/ref.y4m", f"dis={folder}/dis.y4m", "--out", folder)
            row(f"`{metric}.fb`", figure(time.perf_counter() - start), f"{peak / 1e6:.0f}")
