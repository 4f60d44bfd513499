"""examples/video against libvmaf's scores, and against NumPy at the sizes for which there are none."""
import json
import unittest

import numpy as np

import test_video_reference
from test_commands import ROOT, CommandTest
from test_video_reference import LIBVMAF, clips, scored_clip, tolerance, y4m

LEAST_SIDES = {"ssim": 11, "ms_ssim": 176, "psnr_hvs": 15, "adm": 17}


class Video(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "video").symlink_to(ROOT / "examples/video")

    def write_clips(self, reference, distorted):
        self.write("ref.y4m", y4m(reference))
        self.write("dis.y4m", y4m(distorted))

    def line(self, metric, command="run"):
        return f"{command} video/{metric}.fb ref=ref.y4m dis=dis.y4m"

    def scores(self, metric, options=""):
        return json.loads(self.succeeds(f"{self.line(metric)} --format json {options}"))

    def expect_near(self, got, wanted, frame):
        self.assertEqual(list(got), list(wanted))
        for name in wanted:
            self.assertAlmostEqual(got[name][frame], wanted[name], delta=tolerance(name), msg=name)

    def test_the_scores_are_libvmafs(self):
        for name in "ref", "dis":
            self.write(f"{name}.y4m", scored_clip(name))
        got = {name: values for metric in LEAST_SIDES for name, values in self.scores(metric).items()}
        self.expect_near(got, LIBVMAF, 0)

    def test_any_size_matches_numpy(self):
        # SSIM shrinks by 2 from a side of 384, and by 3 from 640.
        sizes = {"ssim": [(11, 11), (12, 75), (383, 390), (385, 384), (641, 647), (644, 640)],
                 "ms_ssim": [(176, 176), (177, 209)], "psnr_hvs": [(15, 15), (22, 157), (50, 29)],
                 "adm": [(17, 17), (18, 301), (129, 67), (245, 250)]}
        for metric in sizes:
            for size in sizes[metric]:
                with self.subTest(metric, size=size):
                    pair = clips(2, *size)
                    self.write_clips(*pair)
                    got = self.scores(metric, "--workers 2 --grain 1")
                    for frame in range(2):
                        planes = ([plane[frame].astype(float) for plane in clip] for clip in pair)
                        self.expect_near(got, getattr(test_video_reference, metric)(*planes), frame)

    def test_every_back_end_gives_one_bit_pattern(self):
        self.write("cc.sh", 'exec cc "$@" -O0\n')  # optimising would take most of the time
        for metric, side in LEAST_SIDES.items():
            with self.subTest(metric):
                self.write_clips(*(clips(1, side, side + 1) if side > 100 else clips(3, side + 6, 150)))
                found = json.loads(self.succeeds(f"{self.line(metric, 'verify')} --backends cpu,ref,c --format json",
                                                 environment={"CC": f"sh {self.folder}/cc.sh"}))
                self.assertEqual(found["verdict"], "held")
                self.assertEqual({run["backend"] for run in found["runs"]}, {"cpu", "ref", "c"})

    def test_a_clip_is_like_itself(self):
        reference = clips(1, 40, 33)[0]
        self.write_clips(reference, reference)
        self.assertEqual(self.scores("psnr_hvs", "--backend ref")["psnr_hvs"], ["inf"])
        for metric, name in ("ssim", "float_ssim"), ("adm", "adm2"):
            self.assertAlmostEqual(self.scores(metric, "--backend ref")[name][0], 1, delta=1e-6)

    def test_unfit_clips_are_refused(self):
        for metric, side in LEAST_SIDES.items():
            line = self.line(metric) + " --backend ref"
            for size in (side - 1, 200), (200, side - 1):
                self.write_clips(*clips(1, *size))
                self.fails(line, 4, f"{side} by {side}")
            for shape, name in ((2, 180, 180), "frames"), ((1, 181, 180), "height"), ((1, 180, 178), "width"):
                self.write_clips(clips(1, 180, 180)[0], clips(*shape)[1])
                self.fails(line, 3, "input `dis_y` has length", f"(`{name}`)")

    def test_frames_are_dealt_out_and_nothing_holds_them_all(self):
        for metric in LEAST_SIDES:
            self.assertRegex(self.succeeds(f"explain video/{metric}.fb"), r"\[\w+\(.*ref_y\[t.*scalar, threaded")
            stored = [line for line in self.succeeds(f"emit ir video/{metric}.fb --stage fused").splitlines()
                      if "= generate %frames" in line]
            self.assertTrue(stored)
            self.assertNotRegex("\n".join(stored), r"\[%frames[.\d]*, %")

    def test_a_clip_that_is_mapped_and_trimmed_is_read_whole(self):
        frame = np.arange(2000 * 1000).astype(np.uint8)
        self.write("long.y4m", b"YUV4MPEG2 W2000 H1000 Cmono\n" +
                   b"".join(b"FRAME\n" + (frame // (t + 1)).tobytes() for t in range(70)))
        self.write("p.fb", "input y: u8[t, h, w]\ntotals := [fsum(sqrt(p * p * 1.0)) for p in i32(y)]\noutput totals")
        self.assertEqual(json.loads(self.succeeds("run p.fb long.y4m --format json"))["totals"],
                         [int((frame // (t + 1)).sum()) for t in range(70)])


if __name__ == "__main__":
    unittest.main()
