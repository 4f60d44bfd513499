"""The four video metrics in NumPy's f64, written for plainness, and synthetic clips to try them on."""
import ast
import json
import lzma
import unittest

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from test_commands import ROOT

LIBVMAF = json.loads((ROOT / "tests/video/libvmaf.json").read_text())["scores"]
GAUSSIAN = np.array([0.001028, 0.007599, 0.036001, 0.109361, 0.213006, 0.266012])[np.r_[0:6, 4:-1:-1]]
LOW_PASS = np.array([0.602914, 0.266846, -0.078201, -0.016828, 0.026727])[abs(np.arange(-4, 5))]
LO = np.array([0.482962913144690, 0.836516303737469, 0.224143868041857, -0.129409522550921])
HI = LO[::-1] * [1, -1, 1, -1]


def clips(frames, height, width):
    """Two lists of planes: waves, edges and grain beside a flat, bright corner; and that blurred and made noisy."""
    draw = np.random.RandomState(height * width)
    reference, distorted = [], []
    for h, w in [(height, width)] + 2 * [((height + 1) // 2, (width + 1) // 2)]:
        t, i, j = np.ogrid[:frames, :h, :w]
        x = 110 + 45 * np.sin(i / 5 + t) * np.cos(j / 8) + 40 * ((i // 11 + (j + t) // 13) % 2)
        x = x + draw.normal(0, 6, x.shape)
        y = (2 * x + np.roll(x, 1, 1) + np.roll(x, 1, 2)) / 3.9 + draw.normal(0, 3, x.shape)
        x[:, :h // 3, :w // 3], y[:, :h // 3, :w // 3] = 235, 234
        reference.append(x.clip(0, 255).astype(np.uint8))
        distorted.append(y.clip(0, 255).astype(np.uint8))
    return reference, distorted


def y4m(planes):
    header = f"YUV4MPEG2 W{planes[0].shape[2]} H{planes[0].shape[1]} F25:1 C420jpeg\n".encode()
    return header + b"".join(b"FRAME\n" + b"".join(plane.tobytes() for plane in frame) for frame in zip(*planes))


def scored_clip(name):
    return lzma.decompress((ROOT / f"tests/video/{name}.y4m.xz").read_bytes())


def tolerance(score):
    return 5e-3 if "psnr" in score else 5e-5


def filtered(p, down, across, step=1):
    return sliding_window_view(sliding_window_view(p, len(down), 0)[::step] @ down, len(across), 1)[:, ::step] @ across


def mirrored(p, after):
    return np.pad(np.pad(p, (0, after), "symmetric"), (1, 0), "reflect")


def compare(x, y):
    mx, my, xx, yy, xy = (filtered(p, GAUSSIAN, GAUSSIAN) for p in [x, y, x * x, y * y, x * y])
    vx, vy, kappa = np.maximum(0, xx - mx ** 2), np.maximum(0, yy - my ** 2), xy - mx * my
    sigma = np.sqrt(vx * vy)
    kappa[(kappa < 0) & (sigma == 0)] = 0
    return ((2 * mx * my + 6.5025) / (mx ** 2 + my ** 2 + 6.5025), (2 * sigma + 58.5225) / (vx + vy + 58.5225),
            (kappa + 29.26125) / (sigma + 29.26125))


def ssim(reference, distorted):
    x, y = reference[0], distorted[0]
    f = int(min(x.shape) / 256 + 0.5)
    if f > 1:
        (h, w), box = (n // f + n % 2 for n in x.shape), np.ones(f) / f
        x, y = (filtered(np.pad(p, (f // 2, f), "symmetric"), box, box, f)[:h, :w] for p in [x, y])
    return {"float_ssim": np.prod(compare(x, y), axis=0).mean()}


def ms_ssim(reference, distorted):
    x, y, score = reference[0], distorted[0], 1
    for level, exponent in enumerate([0.0448, 0.2856, 0.3001, 0.2363, 0.1333]):
        score *= np.prod([part.mean() for part in compare(x, y)[level < 4:]]) ** exponent
        x, y = (filtered(np.pad(p, 4, "symmetric"), LOW_PASS, LOW_PASS, 2) for p in [x, y])
    return {"float_ms_ssim": score}


def dct(x):
    """Along the first axis."""
    def half(v):
        return np.trunc(v / 2)

    def rotate(p, q, *shears):
        for c in shears:
            p, q = q, p + np.sign(c) * np.floor(abs(c) * q / 32768 + 0.5)
        return q, p

    d0, d1, d2, d3 = x[0] - x[7], x[1] + x[6], x[2] - x[5], x[3] + x[4]
    p, q = x[0] - half(d0) + half(d3), half(d1) - x[2] + half(d2)
    y0, y4 = rotate(p, q - d1, -13573, 23170, -13573)
    y6, y2 = rotate(p - d3, q, -21895, 30274, -21895)
    u, v = rotate(d2, x[6] - half(d1), 19195, 23170, -29956)
    r, t = half(v) - half(d3) + x[4], half(d0) - u
    y7, y1 = rotate(r, d0 - t, 3227, -6393, 3227)
    y5, y3 = rotate(v - r, t, 9940, -18205, 9940)
    return np.array([y0, y1, y2, y3, y4, y5, y6, y7])


def plane_error(x, y, q):
    def spread(blocks):
        return blocks.var(axis=(0, 1), ddof=1) * len(blocks) ** 2

    z, is_ac = (0.3885746225901003 * q[..., None]) ** 2, np.arange(64).reshape(8, 8, 1) > 0
    spectra, masks = [], []
    for p in x, y:
        blocks = sliding_window_view(p, (8, 8))[::7, ::7].reshape(-1, 8, 8).transpose(1, 2, 0)
        spectra.append(dct(dct(blocks).swapaxes(0, 1)).swapaxes(0, 1))
        quadrants = sum(spread(blocks[i:i + 4, j:j + 4]) for i in [0, 4] for j in [0, 4])
        share = quadrants / np.maximum(spread(blocks), 1e-9)
        masks.append(np.sqrt(share * (z * is_ac * spectra[-1] ** 2).sum(axis=(0, 1))) / 32)
    gaps = np.maximum(0, abs(spectra[0] - spectra[1]) - is_ac * np.maximum(*masks) / z)
    return ((q[..., None] * gaps) ** 2).mean() / 255 ** 2


def psnr_hvs(reference, distorted):
    tables = [np.array(ast.literal_eval(part.split("\n\n")[0]))
              for part in (ROOT / "examples/video/_sensitivity.fb").read_text().split(":= ")[1:]]
    errors = list(map(plane_error, reference, distorted, tables))
    errors.append(np.dot(errors, [0.8, 0.1, 0.1]))
    return dict(zip(["psnr_hvs_y", "psnr_hvs_cb", "psnr_hvs_cr", "psnr_hvs"], -10 * np.log10(errors)))


def pooled(bands):
    top, left = (max(0, (n - 5) // 10) for n in bands.shape[1:])
    inner = bands[:, top:-top or None, left:-left or None]
    return (np.cbrt((inner ** 3).sum(axis=(1, 2))) + np.cbrt(inner[0].size / 32)).sum()


def adm(reference, distorted):
    x, y, seen, original = reference[0] - 128, distorted[0] - 128, [], []
    for straight, diagonal in [(0.0173815342, 0.00589068656), (0.0319848145, 0.0142990667),
                               (0.0433726647, 0.0243969129), (0.0456734100, 0.0313127351)]:
        bands = np.array([[filtered(mirrored(p, 2), *taps, 2) for taps in [(LO, LO), (HI, LO), (LO, HI), (HI, HI)]]
                          for p in [x, y]])
        (x, y), (o, t) = bands[:, 0], bands[:, 1:]
        r, p = (t / (o + 1e-30)).clip(0, 1) * o, (o * t)[:2].sum(axis=0)
        is_aligned = (p >= 0) & (p ** 2 >= 0.99969541351 * (o[:2] ** 2).sum(axis=0) * (t[:2] ** 2).sum(axis=0))
        r = np.select([is_aligned & (r > 0), is_aligned & (r < 0)], [np.minimum(100 * r, t), np.maximum(100 * r, t)], r)
        weights = np.reshape([straight, straight, diagonal], (3, 1, 1))
        added = (weights * abs(t - r)).sum(axis=0)
        threshold = (added + filtered(mirrored(added, 1), np.ones(3), np.ones(3))) / 30
        seen.append(pooled(np.maximum(0, weights * abs(r) - threshold)))
        original.append(pooled(weights * abs(o)))
    return {"adm2": sum(seen) / sum(original)} | {f"adm_scale{n}": seen[n] / original[n] for n in range(4)}


class Reference(unittest.TestCase):
    def test_the_scores_are_libvmafs(self):
        pair = []
        for name in "ref", "dis":
            samples = np.frombuffer(scored_clip(name).split(b"FRAME\n", 1)[1], np.uint8).astype(float)
            pair.append([samples[:480 * 720].reshape(480, 720), *samples[480 * 720:].reshape(2, 240, 360)])
        got = ssim(*pair) | ms_ssim(*pair) | psnr_hvs(*pair) | adm(*pair)
        for name in LIBVMAF:
            self.assertAlmostEqual(got[name], LIBVMAF[name], delta=tolerance(name), msg=name)


if __name__ == "__main__":
    unittest.main()
