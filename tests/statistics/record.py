"""Records vectors.json, the reference for the statistics tests: `python record.py > vectors.json`.

Needs SciPy and statsmodels. The tests themselves do not.
"""

import json

import numpy as np
import scipy
import statsmodels
from scipy import stats
from statsmodels.stats.multitest import multipletests

random = np.random.default_rng(1)


def differences(size, shape, shift):
    values = random.permutation(np.arange(1, size + 1)) * random.choice([1, -1], size, p=[0.5 + shift, 0.5 - shift])
    if "ties" in shape:
        values = np.sign(values) * (abs(values) // 3 + 1)
    if "zeros" in shape:
        values[1::4] = 0
    return values / 8


def wilcoxon(values):
    result = stats.wilcoxon(values)
    kept = values[values != 0]
    ranks = stats.rankdata(abs(kept))
    effect = (ranks[kept > 0].sum() - ranks[kept < 0].sum()) / ranks.sum()
    return {"differences": values.tolist(), "statistic": result.statistic, "p": result.pvalue, "rank_biserial": effect}


def bootstrap(programs):
    counts = random.integers(1, 7, programs)
    sums = random.binomial(counts, random.beta(0.5, 0.5, programs))
    interval = stats.bootstrap(
        (sums, counts), lambda s, c: s.sum() / c.sum(), paired=True, method="percentile", n_resamples=50_000, rng=random
    ).confidence_interval
    return {"sums": sums.tolist(), "counts": counts.tolist(), "low": interval.low, "high": interval.high}


# The sizes lie on both sides of 13 and 50, where SciPy changes method.
vectors = {
    "wilcoxon": [
        wilcoxon(differences(size, shape, shift))
        for size in (2, 6, 13, 14, 50, 51)
        for shape in ("plain", "ties", "zeros", "ties and zeros")
        for shift in (0, 0.35)
    ]
    + [wilcoxon(differences(300, "ties and zeros", shift)) for shift in (-0.45, 0.05)],
    "mcnemar": [
        {"first": a, "second": b, "p": stats.binomtest(a, a + b).pvalue}
        for a, b in [(0, 1), (1, 1), (0, 6), (5, 4), (3, 12), (40, 40), (7, 263), (900, 1000), (29_000, 28_000)]
    ],
    "holm": [
        {"p": p, "adjusted": multipletests(p, method="holm")[1].tolist()}
        for p in ([0.03], [0.01, 0.04, 0.03, 0.005], [0.02, 0.02, 0.6, 1e-9, 0.7, 1.0])
    ],
    "bootstrap": [bootstrap(programs) for programs in (40, 150)],
}
print(f'{{"scipy": "{scipy.__version__}", "statsmodels": "{statsmodels.__version__}",')
print(",\n".join(f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "]" for name, rows in vectors.items()) + "}")
