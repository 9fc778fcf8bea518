"""The generators that users' code gets can spawn, in forks and pickles too."""

import hashlib
import pickle

import numpy as np
from scipy.stats import qmc

import edgelark
from edgelark.simcore.generators import Rekeyable, keyed
from edgelark.simcore.randomness import stream


def draws(rng):
    return [each.random() for each in (rng, *rng.spawn(2), *rng.spawn(1))]


def test_a_stream_is_philox_with_the_hash_of_its_name_as_the_key():
    key = int.from_bytes(hashlib.sha256(b"7/name").digest()[:16], "big")
    expected = np.random.Generator(np.random.Philox(key=key))
    rng = stream(7, "name")
    rng.spawn(1)
    assert rng.random(9).tolist() == expected.random(9).tolist()


def test_children_differ_from_each_other_and_depend_on_seed_and_name_alone():
    assert draws(stream(1, "a")) == draws(stream(1, "a"))
    assert len({*draws(stream(1, "a")), *draws(stream(2, "a")), *draws(stream(1, "b"))}) == 12


def test_scipys_samplers_take_a_stream():
    first, again = (qmc.Sobol(2, seed=stream(1, "a")).random(4) for _ in range(2))
    assert (first == again).all()


def test_a_new_key_leaves_nothing_of_the_old():
    reused = Rekeyable()
    draws(reused.with_key(1, 2))
    assert draws(reused.with_key(3, 4)) == draws(keyed(4 * 2**64 + 3))


class Spawning(edgelark.Agent):
    def on_start(self, view):
        self.rng, self.child = view.rng, view.rng.spawn(1)[0]

    def on_task(self, task, view):
        return edgelark.Part("local")


def test_a_seeded_fork_renews_what_was_and_will_be_spawned_and_other_copies_do_not():
    def future(simulation):
        return draws(simulation.agent.rng) + draws(simulation.agent.child)

    parent = edgelark.Simulation("minimal", Spawning(), trace=False)
    copies = parent.fork(), pickle.loads(pickle.dumps(parent))
    seeded = parent.fork(1), parent.fork(1), parent.fork(2), parent.fork(1).fork(3)
    own, (one, again, *others) = future(parent), map(future, seeded)
    assert [future(each) for each in copies] == [own, own]
    assert one == again
    assert len({*own, *one, *others[0], *others[1]}) == 4 * 8
