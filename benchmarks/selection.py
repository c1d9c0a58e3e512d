"""`hmmlab select` against a script that gives hmmlearn ten restarts, each from a cold process to its table.

hmmlearn runs in its faster, scaling mode, for at most 100 iterations at its default tolerance. Its π is
learnt and ours stationary, which alone would put its ln P(O) about 1 higher.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from jobs import HMMLAB, ONE_THREAD

import hmmlab
from hmmlab import Model
from hmmlab.resources import FOLDER

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 3
SCRIPT = """
import logging, sys
import pandas
from hmmlearn import hmm
logging.disable(logging.WARNING)
file, family, least, most = sys.argv[1:]
values = pandas.read_csv(file).to_numpy()
for size in range(int(least), int(most) + 1):
    options = {"n_iter": 100, "implementation": "scaling"}
    fits = (getattr(hmm, family)(size, random_state=seed, **options) for seed in range(10))
    print(max(fit.fit(values).score(values) for fit in fits))
"""


def problems(random):
    chain = np.full(4, 1 / 4), 0.85 * np.eye(4) + 0.15 * random.dirichlet(np.ones(4), 4)
    returns = Model.gaussian([0.7, 0.3], [[0.99, 0.01], [0.03, 0.97]], [0.05, -0.1], [0.7, 2])
    models = {
        "symbols": (Model.categorical(*chain, random.dirichlet(np.full(8, 0.7), 4)), "CategoricalHMM"),
        "counts": (Model.poisson(*chain, np.cumsum(random.uniform(2, 6, 4))), "PoissonHMM"),
        "numbers": (Model.gaussian(*chain, random.normal(0, 2, 4), random.uniform(0.5, 2, 4)), "GaussianHMM"),
        "pairs": (Model.gaussian(*chain, random.normal(0, 2, (4, 2)), np.ones((4, 2))), "GaussianHMM"),
    }
    yield "4,000 returns", hmmlab.sample(returns, 4000), "GaussianHMM", 1, 4
    for name, (model, family) in models.items():
        yield f"5,000 {name}", hmmlab.sample(model, 5000), family, 2, 5
    earthquakes = hmmlab.load(FOLDER / "examples/15-earthquakes.hmm.json").sequences[0]
    yield "107 earthquake counts", earthquakes, "PoissonHMM", 2, 5


def timed(*words):
    """Processor time, with one thread for the libraries, so that other work on the machine matters little."""
    start, environment = sum(os.times()[2:4]), os.environ | ONE_THREAD
    run = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True, env=environment)
    return sum(os.times()[2:4]) - start, run.stdout


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Data | States | HMM Lab, s | hmmlearn, s | Our ln P(O) less theirs |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.csv")
        for name, sequence, family, least, most in problems(np.random.default_rng(7)):
            rows = np.array(list(sequence)).reshape(len(sequence), -1)
            headings = ",".join("xy"[: rows.shape[1]])
            np.savetxt(file, rows, "%s", ",", header=headings, comments="")
            ours = *HMMLAB, "select", file, "--columns", headings, "--states", f"{least}-{most}", "--json"
            theirs = sys.executable, "-c", SCRIPT, file, family, least, most
            _, *rounds = [(timed(*ours), timed(*theirs)) for _ in range(ROUNDS + 1)]  # The first compiles.
            mine, other = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
            scores = zip(json.loads(rounds[0][0][1])["rows"], rounds[0][1][1].split(), strict=True)
            gains = ", ".join(f"{fit['log_likelihood'] - float(score):z.2f}" for fit, score in scores)
            print(f"| {name} | {least} to {most} | {mine:.1f} | {other:.1f} | {gains} |", flush=True)


if __name__ == "__main__":
    main()
