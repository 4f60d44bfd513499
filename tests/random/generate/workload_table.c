// The patterns that workloads.h describes. A default run has each row once.
#include "tests/random/generate/generator.h"
#include "tests/random/generate/workloads.h"

// clang-format off
const Workload WORKLOADS[] = {
    {"filtered reduction", FLOATS, 0, 0, 0, "n", 12,
     "kept := $($y > 0.5 ? $x < $y and $y > -1 ? $i % 97 == 0 ? $i % 97 != 0 ? (0..$n) % 600 < 300)\n"
     "[sum($($x ? ($x * $y + 1))[kept]), $(mean ? variance ? fsum ? norm ? brackets)($x[kept])]"},
    {"filtered reduction", FLOATS, 0, 0, 0, "n", 12,
     "kept := $($y > $x ? $i & 7 != 0)\na := $x[kept]\n"
     "$(dot(a, $y[kept]) / count(kept) ? sum(a[a < 1]) ? sum(a * (0..len(a))) ? prod(1 + clamp(a, -9, 9) / 256)) +\n"
     "$(sum(1 / $y[not kept]) ? cumsum(a) ? (if len(a) > 0 { $(max(a) ? min(a) ? argmax(a) ? a[-1]) } else { 0 }))"},
    {"filtered reduction", FLOATS, 1, 0, 0, "nm", 10,
     "$(sum($A[$x > 0], axis: $(0 ? 1)) ? sum($A[$A > $B]) ? mean($A[:, $u > 0], axis: $(0 ? 1)) ? "
     "[$(sum ? mean)(row[row > 0]) for row in $A] ? [$(sum ? mean)($x[$i % $m == g]) for g in 0..$m])"},
    {"filtered reduction", NUMBERS, 0, 0, 0, "n", 12,
     "divisor := $i % 5\nkept := divisor != 0\nids := $i % ($n + 9)\n"
     "f64(sum($i[kept] // divisor[kept])) + f64($(sum ? len)($x[$x > $y])) + f64(sum($y[ids[ids < $n]]))"},

    {"transposed @", FLOATS, 0, 0, 0, "nmk", 0.25, "$(transpose($E) @ $C ? transpose(transpose($C) @ $E))"},
    {"transposed @", FLOATS, 0, 0, 0, "nmk", 0.25,
     "$(($A @ transpose($D)) ? (transpose($E) @ transpose($D)))$( ? + $w ? * 0.5 - $F)"},
    {"transposed @", FLOATS, 0, 0, 0, "nmm", 0.25,
     "c := $($A ? $A - mean($A, axis: 0) ? $A * $u)\n$(transpose(c) @ c ? $E @ transpose($E) ? transpose($B) @ c)"},
    {"transposed @", FLOATS, 0, 0, 0, "nm", 4,
     "$(transpose($A) @ $x ? $x @ transpose($E) ? transpose($A) @ ($A @ $u - $x) ? ($x @ $A) * ($E @ $y))"},
    {"sliced @", FLOATS, 3, 0, 0, "nmk", 0.25,
     "$($A[:, 1:] @ $C[:-1] ? $A[1:-1, :-2] @ $C[2:, 1:] ? $A[:, ::2] @ $C[::2] ? $A[::2] @ $C[:, ::3] ? "
     "reverse($A) @ reverse($C) ? $A[$i % $n] @ $C)"},
    {"sliced @", FLOATS, 3, 0, 0, "nmk", 0.25,
     "h := $m // 3\n$(transpose($E[1:, 2:]) @ transpose($D)[:-1] ? transpose($E)[:, h:] @ transpose($D[1:, h:]) ? "
     "[$A[:, p * h:(p + 1) * h] @ transpose($D[:, p * h:p * h + h]) for p in 0..3] ? "
     "{ var total := $F; for p in 0..3 { total += $A[:, p * h:p * h + h] @ $C[p * h:p * h + h] }; total })"},
    {"sliced @", FLOATS, 3, 0, 0, "nm", 4,
     "$($A[:, 1:] @ $u[:-1] ? $A[1:] @ $E[:, 2] ? $A[:, 0] @ $B[:, 1:] ? $A[::2, ::2] @ $u[::2] ? "
     "[$A[r, :r % $m] @ $u[:r % $m] for r in 0..$n])"},

    {"softmax", FLOATS, 1, 0, 0, "nm", 20,
     "softmax := fn(v) := { e := exp(v - max(v)); $(e / sum(e) ? e * (1 / sum(e)) ? v - max(v) - log(sum(e))) }\n"
     "$(softmax($A, axis: -1) ? [softmax(row * $u) for row in $A] ? softmax($A, axis: 0))"},
    {"softmax", FLOATS, 1, 140, 0, "nk", 40,
     "softmax := fn(v) := { e := exp(v - max(v)); e / sum(e) }\nscores := $A @ transpose($D) / sqrt($T($m))\n"
     "softmax($(scores ? select([c <= r for r in 0..$n, c in 0..$k], scores, -inf)), axis: 1) @ $(reverse ? abs)($D)"},
    {"layer norm", FLOATS, 1, 0, 0, "nm", 10,
     "normed := fn(v) := $((v - mean(v)) / sqrt(variance(v) + 1e-5) * $u + reverse($u) ? "
     "v / sqrt(mean(v * v) + 1e-5) * $u ? { d := v - mean(v); d * (1 / sqrt(dot(d, d) / $m + 1e-5)) })\n"
     "$(normed($A, axis: 1) ? normed($A + $B, axis: -1) + $A ? [normed(row) for row in $A])"},
    {"layer norm", FLOATS, 1, 0, 0, "nm", 10,
     "$(($A - mean($A, axis: 0)) / (std($A, axis: 0) + 1) ? transpose(transpose($A) / norm($A, axis: 1)) ? "
     "{ s := variance($A, axis: 1); [$A[r, c] / sqrt(s[r] + 1) for r in 0..$n, c in 0..$m] })"},

    {"stencil loop", FLOATS, 3, 0, 5, "nk", 8,
     "var v := $x\nfor _ in 0..$k {\n"
     "$(v[1:-1] = 0.25 * (v[:-2] + v[2:]) + 0.5 * v[1:-1] ? v[1:-1] += 0.1 * (v[:-2] - 2 * v[1:-1] + v[2:]) ? "
     "v = [v[(p + $n - 1) % $n] - v[p] * 0.3 + v[(p + 1) % $n] for p in 0..$n] ? v = blur(v) / 4 + $y ? "
     "for p in 1..$n - 1 { v[p] = (v[p - 1] + v[p + 1]) / 3 })\n}\nv"},
    {"stencil loop", FLOATS, 3, 0, 5, "nmk", 8,
     "var (v, change, steps) := ($A, $T(0), 0)\nwhile steps < $k and not (change > 1e9) {\nold := v\n"
     "v[1:-1, 1:-1] $(= ? -=) 0.25 * (v[:-2, 1:-1] + v[2:, 1:-1] + v[1:-1, :-2] + v[1:-1, 2:])$( ? + $B[1:-1, 1:-1])\n"
     "$(change = max(abs(v - old)) ? change += norm(v - old) ? v[0] = v[1] ? v[:, -1] = v[:, 1] ? change += 1)\n"
     "steps += 1\n}\nv + change"},
    {"stencil loop", FLOATS, 3, 0, 4, "nmk", 14,
     "var (now, before) := ($A, $B)\nfor _ in 0..$k {\n(now, before) = ([$("
     "if r == 0 or c == 0 or r == $n - 1 or c == $m - 1 { now[r, c] }\n"
     "else { now[r - 1, c] + now[r + 1, c] + now[r, c - 1] + now[r, c + 1] } ? "
     "now[(r + 1) % $n, c] + now[(r - 1) % $n, c] + now[r, (c - 1) % $m] ? "
     "now[maximum(r - 1, 0), c] + now[r, clamp(c + 1, 0, $m - 1)]) * 0.3 - before[r, c]\n"
     "for r in 0..$n, c in 0..$m], now)\n}\nnow"},
    {"planes", FLOATS, 3, 0, 4, "nmk", 24,
     "[{\nvar (a, b, total) := ($A * s, $B, $T(0))\nfor _ in 0..$(1 ? 3) {\n(h, w) := (len(a), len(a, 1))\n"
     "down := [a[r, c] * 3 + b[minimum(r + 1, len(b) - 1), c % len(b, 1)] / 7 for r in 0..h, c in 0..w]\n"
     "across := [down[r, maximum(c - 1, 0)] - down[r, $(c ? (c + 1) % w)] / 3 for r in 0..h, c in 0..w]\n"
     "total += $(sum(across * across) ? mean(across) + sum(abs(down)) ? sum(max(across, axis: 1)))\n"
     "(a, b) = $((a[::2, ::2], b[::2, ::2]) ? (b[:, ::2], across) ? (concat(a, a[:1]), a) ? "
     "(if total > 0 { across[::2] } else { a }, b))\n}\ntotal + a[-1, -1]\n} for s in $w]"},
    {"stencil loop", FLOATS, 1, 40, 0, "nm", 4,
     "v := concat($x, $u)\n$([sum(v[p:p + $m] * $u) for p in 0..$n] ? [mean(v[p:p + $m]) for p in 0..$n + 1] ? "
     "[sum([v[p + q] * $u[q] for q in 0..$m]) for p in 0..$n] ? [max(v[maximum(p - $m, 0):p + 1]) for p in 0..$n])"},

    {"short rows", FLOATS, 1, 17, 0, "nm", 6,
     "$(sum ? mean ? norm ? variance ? fsum)($($A ? $A * $B ? $A - $u), axis: 1) +\n"
     "$(max ? argmin ? median)($A, axis: 1)"},
    {"short rows", FLOATS, 1, 9, 9, "nm", 8,
     "$($A * $u + sum($B, axis: 0) ? cumsum($A, axis: $(0 ? 1)) ? [row / norm(row) for row in $A] ? sort($A) ? "
     "$A @ $C ? transpose($A) * $x ? [reverse($A[r]) * $B[r, 0] - $B[r] for r in 0..$n])"},

    {"gathers", NUMBERS, 1, 0, 0, "n", 10,
     "ids := $($i % $m ? i32($i % $m) ? $j[$i % $m] % $m ? (0..$n) * $m // $n)\n"
     "$(sum($u[ids] * $x) ? $u[ids] - $u[(i64(ids) + 1) % $m] ? [$u[ids[p]] + $x[p] for p in 0..$n] ? "
     "{ var a := $u; a[ids] = $x; a })"},
    {"gathers", FLOATS, 1, 0, 70, "nk", 6,
     "ids := $i % $m\n$(sum($C[ids], axis: $(0 ? 1)) ? $C[ids] * $w + $F ? dot($C[ids], $F, axis: 1) ? "
     "$C[ids, $i % $k] * $x ? $D[:, ids])"},
    {"sparse product", FLOATS, 1, 0, 0, "n", 14,
     "starts := concat([0], sort($j % ($n + 1)))\ncolumns := $($i % $m ? i32($i % $m))\n"
     "[{\n(a, b) := (starts[r], starts[r + 1])\n$(sum($x[a:b] * $u[columns[a:b]]) ? dot($x[a:b], $u[columns[a:b]]) ? "
     "sum([$x[p] * $u[columns[p]] for p in a..b]) ? $x[a:b] @ $u[columns[a:b]])\n} for r in 0..$m]"},
    {"sparse product", FLOATS, 1, 0, 3, "nk", 14,
     "rows := sort($i % $m)\nstarts := $(concat([0], cumsum(count_by(rows, $m))) ? searchsorted(rows, 0..$m + 1))\n"
     "columns := ($i >> 9) % $m\nvar v := $u\nfor _ in 0..$k {\nproduct := $("
     "[sum($x[starts[r]:starts[r + 1]] * v[columns[starts[r]:starts[r + 1]]]) for r in 0..$m] ? "
     "[{ var s := v[r]; for p in starts[r]..starts[r + 1] { s += $x[p] * v[columns[p]] }; s } for r in 0..$m] ? "
     "sum_by(rows, $x * v[columns], $m))\nv -= product / (1 + norm(product))\n}\nv"},

    {"n-body", FLOATS, 1, 4, 2, "nnmk", 8,
     "var (at, speed) := ($A, $B)\nfor _ in 0..$k {\n"
     "pull := fn(a, b) := { d := at[b] - at[a]; r := dot(d, d) + 0.01; d * ($x[b] / (r * sqrt(r))) }\n"
     "speed += 0.01 * [sum([pull(a, b) for b in 0..$n], axis: 0) for a in 0..$n]\nat += 0.01 * speed\n}\nat"},
    {"n-body", FLOATS, 1, 4, 0, "nnm", 8,
     "$([{ d := $A - here; r := sum(d * d, axis: 1) + 0.01; $(($x / r) @ d ? sum($x / sqrt(r))) } for here in $A] ? "
     "sum([sum([$x[a] * $x[b] / (norm($A[a] - $A[b]) + 0.1) for b in $(0..a ? a + 1..$n)]) for a in 0..$n]) ? "
     "[sum([if a == b { 0 } else { ($x[b] - $x[a]) / (1 + $y[b] ** 2) } for b in 0..$n]) for a in 0..$n])"},
    {"k-means", FLOATS, 1, 20, 20, "nmk", 6,
     "var means := $D\nfor _ in 0..2 {\nnearest := $([argmin([sum((p - c) ** 2) for c in means]) for p in $A] ? "
     "[argmin(sum((means - p) ** 2, axis: 1)) for p in $A] ? "
     "argmin(dot(means, means, axis: 1) - 2 * ($A @ transpose(means)), axis: 1))\n"
     "(totals, sizes) := (sum_by(nearest, $A, $k), count_by(nearest, $k))\n"
     "means = [if sizes[c] > 0 { totals[c] / sizes[c] } else { means[c] } for c in 0..$k]\n}\nmeans"},
    {"k-means", FLOATS, 1, 70, 0, "nmk", 3,
     "distances := [$(sum((p - c) ** 2) ? norm(p - c) ? max(abs(p - c))) for p in $A, c in $D]\n"
     "$(distances ? min(distances, axis: 1) + argmin(distances, axis: 1) ? sum(min(distances, axis: 1)))"},

    {"few keys", FLOATS, 1, 12, 0, "n", 12,
     "keys := $($i % $m ? u8($i % $m) ? (0..$n) * $m // $n ? ($i & $i >> 8 & $i >> 16 & 15) % $m)\n"
     "sum_by(keys, $($x ? $x * $y), $m) $(/ count_by(keys, $m) ? - fsum_by(keys, $y, $m) ? + max_by(keys, $y, $m))"},
    {"few keys", FLOATS, 1, 40, 20, "nk", 6,
     "keys := $i % $m\n$(sum_by(keys, $F, $m) ? sum_by(keys[$x > 0], $F[$x > 0], $m) ? fsum_by(keys, $F, $m) ? "
     "$F - sum_by(keys, $F, $m)[keys] ? { var a := $C; a[keys] += $F; a })"},
    {"many keys", FLOATS, 1, 0, 0, "n", 12,
     "groups := $($m ? $n ? 3 * $n + 70)\n"
     "keys := $($i ? (0..$n) // 3 ? select($i & 3 == 0, $i >> 2, 5) ? $i & -256) % groups\n"
     "sum_by(keys, $x, groups)$( ?  + count_by(keys, groups) ? "
     " - fsum_by(keys, $y, groups) ?  * min_by(keys, $y, groups))"},
    {"many keys", NUMBERS, 1, 0, 5, "nk", 6,
     "keys := $i % $m\n$(sum_by(keys, $F, $m) ? { var a := $u; a[keys] $(+= ? -=) $x; a } ? "
     "sum_by(keys * $k + $i % $k, $x, $m * $k))"},

    {"long sort", NUMBERS, 0, 0, 0, "n", 14,
     "v := $($x ? $x ? $T($i % 7) ? $T(0..$n) ? reverse($T(0..$n)) ? select($i % 50 == 0, $x, $T((0..$n) // 9)))\n"
     "concat(sort(v), $y[argsort(v)])"},
    {"long sort", NUMBERS, 1, 0, 0, "n", 14,
     "v := $($x ? $x ? $T($i % 300))\n$(top_k(v, minimum($n, $(1 ? 10 ? $m))) ? unique(v) ? sort(v)[:minimum($n, 9)] ? "
     "concat([median(v)], quantile(v, [0, 0.1, 0.75, 1])) ? searchsorted(sort(v), $u))"},
    {"long fsum", FLOATS, 0, 0, 0, "n", 30,
     "[fsum($($x ? $x * $y ? scattered($x))), $(fdot($x, $y) ? fmean($x) ? buried_dot($x)), buried_sum($y)]"},
    {"long fsum", FLOATS, 0, 0, 0, "nm", 10,
     "$(fsum($A, axis: $(0 ? 1)) ? fdot($A, $($u ? $B), axis: $(0 ? 1)) ? fmean(scattered($A), axis: $(0 ? 1)))"},
    {"long scan", FLOATS, 0, 0, 0, "n", 24,
     "$(cumsum($x) - cummax(cumsum($y)) ? cumsum($x * $y) / (1..$n + 1) ? cumsum($x) + prefixes($y) ? "
     "cumprod(1 + clamp($x, -9, 9) / 4096) + composed($y))"},

    {"labels", FLOATS, 0, 0, 0, "n", 20,
     "$(sum_by ? fsum_by)($l, $x, $K) / count_by($L, $K) + sum($y[$l $(== ? !=) \"a1\" or $l == $L]) +\n"
     "$(count($l == \"absent\") ? count(reverse($L) == \"B2\") ? count((0..$K) == \"B0\"))"},
    {"dates", FLOATS, 0, 0, 0, "n", 20,
     "recent := $t >= date(\"1987-03-01\") and $t < date(\"2024-02-29\")\n"
     "sum_by(($t + 3) % 7, $x, 7) +\n"
     "$(mean($x[recent]) ? sum($x[argsort($t)]) ? len(unique($t // 30)) + count(recent))"},

    {"gradient", FLOATS, 1, 70, 70, "nmk", 3,
     "loss := fn(p) := {\n(weights, bias) := p\nz := $A @ weights + bias\n"
     "$(mean((z - $F) ** 2) ? sum(maximum(z, 0) @ $w * $x) ? sum([max(row) * row[0] for row in z]) ? "
     "sum(select(z > $F, z, 0.5) * $F))\n}\n"
     "(value, slopes) := value_and_grad(loss, ($C, $w)$( ? , soft: \"all\"))\n(a, b) := slopes\n"
     "concat(flatten(a), b, [value])"},
    {"gradient", FLOATS, 3, 0, 0, "n", 40,
     "ids := $i % $m\ngrad(fn(v) := $(sum(v[ids] ** 2 * $x) ? sum(sum_by(ids, v[ids] * $x, $m) * v) ? "
     "sum(v[v > $u] ** 2) ? dot(cumsum(v), v) ? dot(sort(v), cummax(v)) ? "
     "{ var a := v; a[ids] $(= ? +=) $x * v[0]; dot(a, a) }) +\n"
     "$(sum((v[1:] - v[:-1]) ** 2) ? variance(v) ? sum([sum(v[p:p + 3] * $x[:3]) ** 2 for p in 0..$m - 2])), $u)"},
    {"gradient", FLOATS, 3, 0, 4, "nk", 40,
     "grad(fn(start) := {\nvar (v, steps) := (start, 0)\n$(for _ in 0..$k ? while steps < $k) {\n"
     "$(v[1:-1] += 0.1 * (v[:-2] - v[2:]) * start[0] ? v = v / (1 + norm(v)) + $y ? "
     "for p in 1..$n { if $y[p] > 0 { v[p] += v[p - 1] / (2 + start[p] ** 2) } })\nsteps += 1\n}\n"
     "dot(v, $y)\n}, $x)"},
};
// clang-format on

const int WORKLOAD_COUNT = COUNT_OF(WORKLOADS);
