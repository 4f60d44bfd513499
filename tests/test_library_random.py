"""Random numbers: Philox against its published answers, and `uniform` and `normal` against the manual's recipe."""
import hashlib
import math
import re
import unittest

import numpy as np

from test_commands import ROOT
from test_library import LibraryTest

WORD = 2 ** 32 - 1

# Counter, key and block of the three `philox4x32 10` lines in Random123's tests/kat_vectors.
KNOWN_ANSWERS = [
    ([0, 0, 0, 0], [0, 0], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([WORD] * 4, [WORD] * 2, [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    ([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0],
     [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]),
]

SEEDS = [{"seed": seed, "stream": stream, "n": n}
         for seed, stream, n in [(0, 0, 0), (0, 0, 1), (1, 0, 64), (0, 1, 7), (-1, -2, 33), (2**40 + 5, 2**33, 1001)]]


def philox(counter, key):
    (a, b, c, d), (left, right) = counter, key
    for _ in range(10):
        first, second = 0xd2511f53 * a, 0xcd9e8d57 * c
        a, b, c, d = (second >> 32) ^ b ^ left, second & WORD, (first >> 32) ^ d ^ right, first & WORD
        left, right = (left + 0x9e3779b9) & WORD, (right + 0xbb67ae85) & WORD
    return [a, b, c, d]


def split(number):
    return [number & WORD, number >> 32 & WORD]


def joined(words):
    return [low | high << 32 for low, high in zip(words[::2], words[1::2])]


def block(seed, stream, index):
    return joined(philox(split(index) + split(stream), split(seed)))


def fraction(number):
    return (number % 2 ** 64 >> 12) / 2 ** 52


def uniform(seed, stream, n):
    return np.array([fraction(block(seed, stream, i // 2)[i % 2]) for i in range(n)])


def polar(seed, stream, n):
    """The arguments of the logarithm and of the cosine, for each element of `normal`."""
    blocks = [block(seed, stream, 2 ** 63 + i // 2) for i in range(n)]
    return {"level": np.array([1 - fraction(low) for low, _ in blocks]),
            "angle": np.array([2 * math.pi * fraction(high - i % 2 * 2 ** 62) for i, (_, high) in enumerate(blocks)])}


class Random(LibraryTest):
    def results(self, program):
        self.write("p.fb", program)
        self.succeeds("run p.fb --out results --workers 3 --grain 1")
        return {path.stem: np.load(path) for path in (self.folder / "results").iterdir()}

    def test_the_published_answers(self):
        for counter, key, answer in KNOWN_ANSWERS:
            self.assertEqual(philox(counter, key), answer)
        # The function is private to the prelude, and no seed reaches these counters.
        self.lines.append(re.search(r"^fn _philox.*?^}", (ROOT / "prelude/6_random.fb").read_text(), re.M | re.S)[0])
        cases = [{"words": np.array(joined(key + counter), np.uint64), "answer": np.array(joined(answer), np.uint64)}
                 for counter, key, answer in KNOWN_ANSWERS]
        self.expect("{ (low, high) := _philox(words[0], words[1], words[2]); [low, high] }",
                    lambda words, answer: answer, cases)
        self.judge()

    def test_the_recipe(self):
        self.expect("uniform((seed, stream), n)", uniform, SEEDS)
        self.expect("uniform(seed, n)", lambda seed, stream, n: uniform(seed, 0, n), SEEDS)
        # The last bits of `log` and `cos` are the language's own, so the program finishes the recipe.
        self.expect("bits(normal((seed, stream), n)) ^ bits(sqrt(-2 * log(level)) * cos(angle))",
                    lambda n, **_: np.zeros(n, np.uint64), [case | polar(**case) for case in SEEDS])
        self.judge()

    def test_the_bits_are_pinned_and_well_spread(self):
        n = 200_000
        got = self.results(f"(u, z) := (uniform(2026, {n}), normal(2026, {n}))\n"
                           f"(next_seed, next_stream) := (uniform(2027, {n}), uniform((2026, 1), {n}))\n"
                           "exact output u, z, next_seed, next_stream\n")
        u, z = got["u"], got["z"]
        self.assertEqual({name: hashlib.sha256(got[name].astype("<f8").tobytes()).hexdigest() for name in "uz"}, {
            "u": "e3ded8d9193eaeab20961d6c1a51ee56c413572ace3d603200079e3d18023891",
            "z": "f8af1077c76e20a9859693665a6ee543587d182eb447bf71c10fc6b5d71ff984",
        })
        self.assertTrue(0 <= u.min() and u.max() < 1)

        # Kolmogorov and Smirnov's distance, and correlations: a true sample passes each bound 999 times in 1,000.
        for shares in [u, np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in z])]:
            self.assertLess(abs(np.sort(shares) - (np.arange(n) + 0.5) / n).max() * math.sqrt(n), 1.95)
        for a, b in [(u[::2], u[1::2]), (z[::2], z[1::2]), (z[::2] ** 2, z[1::2] ** 2), (z[:-2], z[2:]), (u, z),
                     (u, z ** 2), (u, got["next_seed"]), (u, got["next_stream"])]:
            self.assertLess(abs(np.corrcoef(a, b)[0, 1]) * math.sqrt(len(a)), 3.3)


if __name__ == "__main__":
    unittest.main()
