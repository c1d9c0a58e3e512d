"""Each library's way from a case to the four answers.

HMM Lab goes through its public API, checks and all. The peers get their fastest route: hmmlearn's and
deeptime's compiled kernels without their estimators, and dynamax jitted with the model closed over.
"""

import jax
import jax.numpy as jnp
import numpy as np
from deeptime.markov.hmm import _hmm_bindings as deeptime
from dynamax.hidden_markov_model import inference as dynamax
from hmmlearn import _hmmc as hmmlearn
from scipy import sparse

import hmmlab

jax.config.update("jax_enable_x64", True)

ITERATIONS = 3


class Lab:
    """`filter` gives the log-likelihoods and the tables, `smooth` the tables, and `viterbi` the paths.

    `learn` gives the log-likelihood after ITERATIONS of Baum-Welch. Several sequences go in one batch, and
    come back in the shapes that dynamax gives them.
    """

    name = "HMM Lab"

    def __init__(self, case):
        self.model, self.sequences = case.model, case.observations

    def filter(self):
        if len(self.sequences) == 1:
            beliefs = hmmlab.forward(self.model, self.sequences[0])
            return [beliefs.log_likelihood], [beliefs.filtered]
        each = hmmlab.forward_each(self.model, self.sequences)
        return each.log_likelihoods, each.filtered.reshape(*self.sequences.shape, -1)

    def smooth(self):
        if len(self.sequences) == 1:
            return [hmmlab.smooth(self.model, self.sequences[0]).smoothed]
        return hmmlab.smooth_each(self.model, self.sequences).smoothed.reshape(*self.sequences.shape, -1)

    def viterbi(self):
        if len(self.sequences) == 1:
            return [hmmlab.viterbi(self.model, self.sequences[0]).path]
        return hmmlab.viterbi_each(self.model, self.sequences).paths.reshape(self.sequences.shape)

    def learn(self):
        return hmmlab.baum_welch(self.model, self.sequences, iterations=ITERATIONS).log_likelihoods[-1]


def log_likelihoods(case, emission, seen, xp=np):
    if not case.gaussian:
        return xp.log(emission.T).take(seen, axis=0)
    means, sds = emission
    return -(((seen[..., None] - means) / sds) ** 2) / 2 - xp.log(sds * np.sqrt(2 * np.pi))


def maximise(case, old, starts, moves, beliefs, indicators):
    """The M step that all peers share. A row with no counts stays as it was."""

    def shared_out(counts, before):
        sums = counts.sum(axis=-1, keepdims=True)
        return np.where(sums > 0, counts / sums, before)

    sums = indicators @ beliefs
    if case.gaussian:
        means = sums[1] / sums[0]
        emission = np.array([means, np.sqrt(sums[2] / sums[0] - means**2)])
    else:
        emission = np.ascontiguousarray(shared_out(sums.T, old[2]))
    return shared_out(starts, old[0]), shared_out(moves, old[1]), emission


class Peer:
    def __init__(self, case):
        self.case, self.tables = case, (case.initial, case.transition, case.emission)

    def filter(self):
        return tuple(zip(*(self.forward(self.tables, seen) for seen in self.case.observations), strict=True))

    def smooth(self):
        return [self.posterior(self.tables, seen, counting=False)[0] for seen in self.case.observations]

    def viterbi(self):
        return [self.best_path(self.tables, seen) for seen in self.case.observations]

    def learn(self):
        tables, seen = self.tables, self.case.observations.ravel()
        if self.case.gaussian:
            indicators = np.array([np.ones(len(seen)), seen, seen * seen])
        else:
            parts = np.ones(len(seen)), seen, np.arange(len(seen) + 1)
            indicators = sparse.csc_array(parts, shape=(tables[2].shape[1], len(seen)))
        for _ in range(ITERATIONS):
            beliefs, moves = self.expect(tables)
            starts = beliefs[:: self.case.observations.shape[1]].sum(axis=0)
            tables = maximise(self.case, tables, starts, moves, beliefs, indicators)
        return self.score(tables)

    def expect(self, tables):
        each = [self.posterior(tables, seen, counting=True) for seen in self.case.observations]
        beliefs, moves = zip(*each, strict=True)
        return beliefs[0] if len(beliefs) == 1 else np.concatenate(beliefs), sum(moves)

    def score(self, tables):
        return sum(self.forward(tables, seen)[0] for seen in self.case.observations)

    def likelihoods(self, emission, seen):
        if self.case.gaussian:
            return deeptime.output_models.gaussian.to_output_probability_trajectory(seen, *emission)
        return np.ascontiguousarray(emission.T).take(seen, axis=0)


class Deeptime(Peer):
    name = "deeptime"

    def forward(self, tables, seen):
        likelihoods = self.likelihoods(tables[2], seen)
        alpha = np.empty_like(likelihoods)
        return deeptime.util.forward(tables[1], likelihoods, tables[0], alpha), alpha

    def posterior(self, tables, seen, counting):
        initial, transition, emission = tables
        likelihoods = self.likelihoods(emission, seen)
        alpha, beta, gamma = (np.empty_like(likelihoods) for _ in range(3))
        moves = np.zeros_like(transition) if counting else None
        deeptime.util.forward(transition, likelihoods, initial, alpha)
        deeptime.util.backward(transition, likelihoods, beta)
        deeptime.util.state_probabilities(alpha, beta, gamma)
        if counting:
            deeptime.util.transition_counts(alpha, beta, transition, likelihoods, moves)
        return gamma, moves

    def best_path(self, tables, seen):
        return deeptime.util.viterbi(tables[1], self.likelihoods(tables[2], seen), tables[0])


class HmmlearnLog(Peer):
    name = "hmmlearn log"

    def forward(self, tables, seen):
        score, alpha = hmmlearn.forward_log(*tables[:2], log_likelihoods(self.case, tables[2], seen))
        return score, _normalised(np.exp(alpha - alpha.max(axis=1, keepdims=True)))

    def posterior(self, tables, seen, counting):
        logs = log_likelihoods(self.case, tables[2], seen)
        score, alpha = hmmlearn.forward_log(*tables[:2], logs)
        beta = hmmlearn.backward_log(*tables[:2], logs)
        moves = counting and np.exp(hmmlearn.compute_log_xi_sum(alpha, tables[1], beta, logs))
        return _normalised(np.exp(alpha + beta - score)), moves

    def best_path(self, tables, seen):
        return hmmlearn.viterbi(*tables[:2], log_likelihoods(self.case, tables[2], seen))[1]


class HmmlearnScaling(HmmlearnLog):
    name = "hmmlearn scaling"

    def forward(self, tables, seen):
        return hmmlearn.forward_scaling(*tables[:2], self.likelihoods(tables[2], seen))[:2]

    def posterior(self, tables, seen, counting):
        likelihoods = self.likelihoods(tables[2], seen)
        _, alpha, scales = hmmlearn.forward_scaling(*tables[:2], likelihoods)
        beta = hmmlearn.backward_scaling(*tables[:2], likelihoods, scales)
        moves = counting and hmmlearn.compute_scaling_xi_sum(alpha, tables[1], beta, likelihoods)
        return _normalised(alpha * beta), moves


class Dynamax(Peer):
    """All sequences go in one batch. Even each Baum-Welch iteration has its tables compiled in beforehand."""

    name = "dynamax"

    def __init__(self, case):
        super().__init__(case)
        self._seen, self._jitted = jnp.asarray(case.observations), {}

    def filter(self):
        return self._run(_dynamax_filter, self.tables)

    def smooth(self):
        return self._run(_dynamax_smooth, self.tables)

    def viterbi(self):
        return self._run(dynamax.hmm_posterior_mode, self.tables)

    def expect(self, tables):
        beliefs, moves = self._run(_dynamax_count, tables)
        return beliefs.reshape(-1, beliefs.shape[-1]), moves.sum(axis=0)

    def score(self, tables):
        return self._run(_dynamax_filter, tables)[0].sum()

    def _run(self, infer, tables):
        key = infer, tables[2].tobytes()
        if key not in self._jitted:
            initial, transition, emission = map(jnp.asarray, tables)

            def one(seen):
                return infer(initial, transition, log_likelihoods(self.case, emission, seen, jnp))

            def only(observations):
                return jax.tree.map(lambda part: part[None], one(observations[0]))

            self._jitted[key] = jax.jit(jax.vmap(one) if len(self._seen) > 1 else only)
        return jax.tree.map(np.asarray, self._jitted[key](self._seen))


def _dynamax_filter(*model):
    return dynamax.hmm_filter(*model)[:2]


def _dynamax_smooth(*model):
    return dynamax.hmm_smoother(*model).smoothed_probs


def _dynamax_count(*model):
    posterior = dynamax.hmm_two_filter_smoother(*model)
    return posterior.smoothed_probs, posterior.trans_probs


def _normalised(table):
    table /= (table @ np.ones(table.shape[1]))[:, None]
    return table


PEERS = Deeptime, HmmlearnScaling, HmmlearnLog, Dynamax
