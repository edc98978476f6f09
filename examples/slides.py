"""The experiment of Warmuth's slides: a target of three of the 256 subset features, learned by GD and by EG±.

python examples/slides.py slides.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import pkcore

LEARNERS = {"GD, through the kernel": "gd:eta=1/512", "EG±, one weight per feature": "eg-pm:eta=1/18,scale=3"}
SEEDS, TRIALS = 20, 300


def cumulative_loss(learner, seed):
    x = np.random.default_rng(seed).choice([-1, 1], (TRIALS, 8))
    y = x[:, [1, 2, 3]].prod(axis=1) + x[:, [1, 2, 5]].prod(axis=1) + x.prod(axis=1)
    return pkcore.Model("subset:n=8", learner).learn_many(x=x, y=y)["loss"].cumsum()


def main(picture):
    axes = Figure(layout="constrained").subplots()
    for label, learner in LEARNERS.items():
        runs = np.array([cumulative_loss(learner, seed) for seed in range(SEEDS)])
        axes.plot(range(1, TRIALS + 1), runs.mean(axis=0), label=label)
        axes.fill_between(range(1, TRIALS + 1), runs.min(axis=0), runs.max(axis=0), alpha=0.2)
        print(f"{label}: {runs[:, -1].mean():.1f}")
    axes.set(xlabel="trial", ylabel="cumulative square loss", title=f"Mean and range of {SEEDS} runs")
    axes.legend()
    axes.figure.savefig(picture)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "slides.png")
