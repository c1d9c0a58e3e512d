"""Filtering, smoothing, Viterbi and Baum-Welch against the fastest peer that gets the same answer."""

from dataclasses import replace
from statistics import geometric_mean

import numpy as np
from contestants import ITERATIONS, PEERS, Dynamax, Lab, log_likelihoods
from timing import print_headings, print_row, race, ratio, rounded, timed

TASKS = {"filter": "Filter", "smooth": "Smoothing", "viterbi": "Viterbi", "learn": "Baum-Welch iteration"}
# Peers first run a short heat. Those this much slower than its winner run in full only if the others fail.
_OUTPACED = 2.5
_HEAT = 1 / 25
_OF_THE_GRID = 1 / 5


def report(cases) -> None:
    print("Nanoseconds a tick: HMM Lab / the fastest peer that agrees with it.\n")
    print_headings(["States × ticks", *TASKS.values()])
    ratios, first_calls, wrong = [], [], []
    with np.errstate(all="ignore"):
        for case in cases:
            cells = []
            for task in TASKS:
                first_call, ours, peer, theirs, failed = _measure(case, task)
                ticks = case.observations.size * (ITERATIONS if task == "learn" else 1) / 1e9
                cells.append(
                    f"{rounded(ours / ticks)} / {peer} {rounded(theirs / ticks)}: {ratio(ours, theirs)}"
                )
                ratios.append(theirs / ours)
                first_calls.append(first_call - ours)
                wrong += [f"{name} ({case.name}, {TASKS[task]})" for name in failed]
            print_row([case.name, *cells])
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}×. Least: {min(ratios):.2f}×.")
    print(f"A first call took at most {max(first_calls):.1f} s longer than the best.")
    if wrong:
        print("Faster or nearly so, but with another answer:", "; ".join(wrong))


def _measure(case, task):
    """Seconds for our first call and our best; the fastest peer and its seconds; and those that disagreed."""
    ours = getattr(Lab(case), task)
    first_call, answer = timed(ours)
    # A peer would need minutes for the grid, so it runs only the start, and its time is scaled up.
    theirs = _start_of(case, _OF_THE_GRID) if case.is_sparse else case
    answer = getattr(Lab(theirs), task)() if case.is_sparse else answer
    calls, failed, pace = {Lab.name: ours}, [], np.inf
    for seconds, peer in _heat(_start_of(theirs, _HEAT), task):
        if seconds > _OUTPACED * pace:
            break
        call = getattr(peer(theirs), task)
        if agrees(theirs, task, answer, call):
            calls[peer.name], pace = call, min(pace, seconds)
        else:
            failed.append(peer.name)
    best = race({name: lambda call=call: timed(call)[0] for name, call in calls.items()})
    our_best = best.pop(Lab.name)
    fastest = min(best, key=best.get)
    scale = case.observations.size / theirs.observations.size
    return first_call, our_best, fastest, best[fastest] * scale, failed


def _start_of(case, share):
    count, ticks = case.observations.shape
    some = np.s_[: int(count * share)] if count > 1 else np.s_[:, : max(2, int(ticks * share))]
    return replace(case, observations=case.observations[some])


def _heat(case, task):
    """Seconds and peer, fastest first."""
    results = []
    for peer in PEERS:
        call = getattr(peer(case), task)
        try:
            seconds = timed(call)[0]
            results.append((timed(call)[0] if seconds < 0.1 or peer is Dynamax else seconds, peer))
        except ValueError:  # hmmlearn's scaling gives up on some underflows.
            continue
    return sorted(results, key=lambda result: result[0])


def agrees(case, task, ours, call) -> bool:
    try:
        theirs = call()
    except ValueError:
        return False
    if task == "learn":
        return bool(np.isclose(ours, theirs, rtol=1e-8))
    if task == "viterbi":  # Tied paths may differ.
        return np.allclose(_path_scores(case, ours), _path_scores(case, theirs), rtol=1e-9)
    if task == "filter":
        (our_scores, ours), (their_scores, theirs) = ours, theirs
        if not np.allclose(our_scores, their_scores, rtol=1e-8):
            return False
    return np.allclose(ours, theirs, rtol=0, atol=1e-6)


def _path_scores(case, paths):
    paths = np.asarray(paths)
    emitted = np.take_along_axis(log_likelihoods(case, case.emission, case.observations), paths[..., None], 2)
    moved = np.log(case.transition[paths[:, :-1], paths[:, 1:]])
    return np.log(case.initial[paths[:, 0]]) + moved.sum(axis=1) + emitted.sum(axis=(1, 2))
