"""Whole commands, from a cold process to the finished output, beside a pandas and hmmlearn script for each.

    python benchmarks/jobs.py                     # every job
    python benchmarks/jobs.py json count -r 5     # chosen jobs, five rounds

The two take turns, and the table has the median of each. A script uses hmmlearn's faster, scaling mode,
and is spared the particle filter, which HMM Lab runs too. Peak memory needs Linux or macOS.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HMMLAB = sys.executable, "-c", "import sys; from hmmlab.main import main; sys.exit(main())"
# With more, scikit-learn's threads wait for each other, and make the script for `select` many times slower.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

# In a process of its own, since a child's peak memory is never below its parent's.
MAKE_INPUTS = """
import numpy as np, pandas as pd, hmmlab
from hmmlab import Model

moves = [[0.97, 0.02, 0.01], [0.03, 0.95, 0.02], [0.02, 0.04, 0.94]]
names = ["calm", "falling", "wild"]
regimes = Model.gaussian([0.5, 0.3, 0.2], moves, [0.1, -0.2, 0], [0.5, 1, 2.5], states=names)
hmmlab.save(regimes, "regimes.hmm.json")
values = np.round(hmmlab.sample(regimes, 600_000, 1).observations, 6)
times = np.datetime64("2020-01-01T00:00") + np.arange(len(values))
ticks = pd.DataFrame({"time": times.astype("datetime64[s]"), "value": values})
ticks.to_csv("ticks.csv", index=False)
if "workbook" in JOBS:
    ticks[:150_000].to_excel("ticks.xlsx", index=False)

returns = Model.gaussian([0.7, 0.3], [[0.99, 0.01], [0.03, 0.97]], [0.05, -0.1], [0.7, 2])
pd.DataFrame({"return": hmmlab.sample(returns, 4000).observations}).to_csv("returns.csv", index=False)

random = np.random.default_rng(0)
tags, words = [f"T{number}" for number in range(36)], [f"w{number}" for number in range(6000)]
emission = random.dirichlet(np.full(6000, 0.02), 36) * 0.9 + 0.1 / 6000
chain = random.dirichlet(np.ones(36)), random.dirichlet(np.full(36, 0.3), 36)
tagger = Model.categorical(*chain, emission, states=tags, symbols=words)
hmmlab.save(tagger, "tagger.hmm.json")
with open("tagged.txt", "w") as text:
    for seed, length in enumerate(random.integers(5, 46, 2000).tolist()):
        sentence = hmmlab.sample(tagger, length, seed)
        print(*map("{}/{}".format, sentence.observations, sentence.states), file=text)
"""

REGIMES = """
import json, sys
import numpy as np, pandas as pd
from hmmlearn.hmm import GaussianHMM

saved = json.load(open("regimes.hmm.json"))
states = np.array(saved["states"])
model = GaussianHMM(len(states), implementation="scaling")
model.startprob_, model.transmat_ = np.array(saved["initial"]), np.array(saved["transition"])
model.means_ = np.array(saved["emission"]["means"])[:, None]
model.covars_ = np.array(saved["emission"]["sds"])[:, None] ** 2
data = pd.{read}
X = data[["value"]].to_numpy()
log_likelihood, smoothed = model.score_samples(X)
log_probability, path = model.decode(X)
"""
FROM_CSV = REGIMES.format(read='read_csv("ticks.csv")')
PRINTED = """
print(log_likelihood, log_probability)
print(pd.DataFrame(smoothed[:400], data["time"][:400], states).assign(state=states[path[:400]]).to_string())
"""
# hmmlearn has no public filter, so this calls its compiled one.
FILTERED = """
from hmmlearn._hmmc import forward_scaling
filtered = forward_scaling(model.startprob_, model.transmat_, model._compute_likelihood(X))[1]
predicted = np.vstack([model.startprob_, filtered[:-1] @ model.transmat_])
tables = {"predicted": predicted, "filtered": filtered, "smoothed": smoothed}
"""
AS_JSON = """
best = {"path": states[path].tolist(), "log_probability": log_probability}
listed = {name: table.tolist() for name, table in tables.items()}
print(json.dumps({"log_likelihood": log_likelihood, **listed, "viterbi": best}))
"""
AS_CSV = """
data["state known at the time"], data["viterbi"] = states[filtered.argmax(axis=1)], states[path]
for name, table in tables.items():
    data[[f"{name} {state}" for state in states]] = table
data.assign(log_likelihood=log_likelihood).to_csv("theirs.csv")
"""
SENTENCES = """
import json
import numpy as np

sentences = [[token.rsplit("/", 1) for token in line.split()] for line in open("tagged.txt")]
words, tags = zip(*(pair for sentence in sentences for pair in sentence))
lengths = np.array(list(map(len, sentences)))
"""
TAG = """
from hmmlearn.hmm import CategoricalHMM

saved = json.load(open("tagger.hmm.json"))
model = CategoricalHMM(len(saved["states"]), implementation="scaling")
model.startprob_, model.transmat_ = np.array(saved["initial"]), np.array(saved["transition"])
model.emissionprob_ = np.array(saved["emission"]["probabilities"])
codes = {word: code for code, word in enumerate(saved["emission"]["symbols"])}
X, states = np.array([[codes[word]] for word in words]), np.array(saved["states"])
log_likelihood, smoothed = model.score_samples(X, lengths)
path = model.predict(X, lengths)
print(log_likelihood, np.mean(states[smoothed.argmax(axis=1)] == tags), np.mean(states[path] == tags))
"""
COUNT = """
import pandas as pd

(seen, symbols), (path, states) = pd.factorize(pd.Series(words)), pd.factorize(pd.Series(tags))
firsts = lengths.cumsum() - lengths
later = np.setdiff1d(np.arange(len(path)), firsts)
initial, transition, emission = (np.full((rows, len(names)), 0.01) for rows, names in
    [(1, states), (len(states), states), (len(states), symbols)])
np.add.at(initial, (0, path[firsts]), 1)
np.add.at(transition, (path[later - 1], path[later]), 1)
np.add.at(emission, (path, seen), 1)
tables = [(table / table.sum(axis=1, keepdims=True)).tolist() for table in (initial, transition, emission)]
with open("theirs.json", "w") as file:
    file.write(json.dumps({"states": list(states), "symbols": list(symbols), "tables": tables}))
"""
SELECT = """
import logging
import pandas as pd
from hmmlearn.hmm import GaussianHMM

logging.disable(logging.WARNING)
X = pd.read_csv("returns.csv").to_numpy()
for size in range(1, 5):
    fits = [GaussianHMM(size, n_iter=100, random_state=seed, implementation="scaling") for seed in range(10)]
    best = max((fit.fit(X) for fit in fits), key=lambda fit: fit.score(X))
    print(size, best.score(X), best.aic(X), best.bic(X))
"""


class Job(NamedTuple):
    title: str
    command: str
    script: str


TICKS = "regimes.hmm.json --observations ticks.csv"
JOBS = {
    "run": Job("`run`, 3 states, 600,000 dated ticks from CSV", f"run {TICKS}", FROM_CSV + PRINTED),
    "json": Job("The same with `--json`", f"run {TICKS} --json", FROM_CSV + FILTERED + AS_JSON),
    "results": Job(
        "The same with `convert --results`",
        f"convert {TICKS} ours.csv --results",
        FROM_CSV + FILTERED + AS_CSV,
    ),
    "workbook": Job(
        "`run`, 150,000 ticks from a workbook",
        "run regimes.hmm.json --observations ticks.xlsx",
        REGIMES.format(read='read_excel("ticks.xlsx")') + PRINTED,
    ),
    "tag": Job(
        "`run`, a tagger of 36 states and 6,000 words on 2,000 sentences",
        "run tagger.hmm.json --observations tagged.txt",
        SENTENCES + TAG,
    ),
    "count": Job(
        "`fit --supervised` on those 50,000 words",
        "fit tagged.txt --supervised --pseudocount 0.01 -o ours.hmm.json",
        SENTENCES + COUNT,
    ),
    "select": Job("`select`, 1 to 4 states, 4,000 returns", "select returns.csv --states 1-4", SELECT),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(words, folder, clock):
    for earlier in folder.glob("ours.*"):
        earlier.unlink()
    with (folder / "printed").open("wb") as printed:
        start = time.perf_counter()
        process = subprocess.Popen(
            words, cwd=folder, stdout=printed, stderr=printed, env=os.environ | ONE_THREAD
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start if clock == "wall" else usage.ru_utime + usage.ru_stime
    if status:
        sys.exit(f"{words} failed: {(folder / 'printed').read_text()[-1000:]}")
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def compared(job, folder, rounds, clock):
    """The median cost of our command, and of the script."""
    rivals = [*HMMLAB, *job.command.split()], [sys.executable, "-c", job.script]
    # The first round is not counted: it compiles our kernels, and any bytecode that either side lacks.
    _, *costs = [[cost_of(words, folder, clock) for words in rivals] for _ in range(rounds + 1)]
    return [Cost(*map(statistics.median, zip(*side, strict=True))) for side in zip(*costs, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("-r", "--rounds", type=int, default=3)
    parser.add_argument("--clock", choices=("wall", "processor"), default="wall")
    options = parser.parse_args()
    jobs, ratios = [JOBS[name] for name in options.jobs], []
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", f"JOBS = {options.jobs}{MAKE_INPUTS}"], cwd=folder, check=True)
        print("| Job | HMM Lab | The script | Speed | Memory |\n|---|---|---|---|---|")
        for job in jobs:
            ours, theirs = compared(job, Path(folder), options.rounds, options.clock)
            ratios.append(theirs.seconds / ours.seconds)
            cells = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (ours, theirs)]
            memory = ours.megabytes / theirs.megabytes
            print(
                f"| {job.title}", *cells, f"**{ratios[-1]:.1f}×**", f"{memory:.1f}× |", sep=" | ", flush=True
            )
    print(f"\nThe geometric mean of the speeds is {statistics.geometric_mean(ratios):.2f}×.")


if __name__ == "__main__":
    main()
