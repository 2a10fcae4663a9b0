"""A seed gives one answer, wherever the chunks run."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

from impprob import InvalidTypeError, InvalidValueError, TooLargeError, npi
from impprob.toolkit import run_draws
from impprob.toolkit._runner import fixed_seed, run_chunks


def uniforms(size, generator):
    return generator.random(size)


def far_from_zero(x, axis):
    return np.abs(np.mean(x, axis=axis)) > 0.2


def long_runs(executor):
    """One of each kind of random work, each of several chunks."""
    x, y = np.random.default_rng(0).normal([[0.2], [0]], size=(2, 100))
    options = {"draws": 4000, "rng": 7, "executor": executor}
    return (
        npi.RepeatedTest(npi.SignedRankTest(), x).reproducibility("sample", **options),
        npi.RepeatedTest(npi.RankSumTest(), x, y).reproducibility("sample", **options),
        npi.bootstrap(x, **options).tobytes(),
        npi.bootstrap_reproducibility(far_from_zero, x, **options),
    )


def test_chunks_come_back_in_order():
    with ThreadPoolExecutor(3) as pool:
        assert list(run_chunks(abs, range(0, -50, -1), executor=pool)) == list(range(50))


def test_draws_are_split_into_bounded_chunks_with_streams_of_their_own():
    chunks = list(run_draws(uniforms, 1001, cells_per_draw=1000, rng=1))
    assert [len(chunk) for chunk in chunks] == [262, 262, 262, 215]
    assert len(np.unique(np.concatenate(chunks))) == 1001


def test_a_draw_larger_than_a_chunk_still_runs():
    assert [len(c) for c in run_draws(uniforms, 3, cells_per_draw=10**9, rng=1)] == [1, 1, 1]


def test_a_seed_repeats_and_a_generator_moves_on():
    assert fixed_seed(3) == fixed_seed(np.random.default_rng(3)) != fixed_seed(4)
    generator = np.random.default_rng(3)
    assert fixed_seed(generator) != fixed_seed(generator)
    assert fixed_seed(None) != fixed_seed(None)


def test_progress_is_shown_only_on_request(capsys):
    quiet = list(run_chunks(abs, [-1, -2, -3]))
    assert capsys.readouterr().err == ""
    assert list(run_chunks(abs, [-1, -2, -3], progress=True)) == quiet
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"draws": 0}, InvalidValueError, "draws must be at least 1"),
        ({"draws": 2.5}, InvalidValueError, "draws must be a whole number"),
        ({"draws": 10**15}, TooLargeError, "fewer draws"),
        ({"rng": -1}, InvalidValueError, "rng must be"),
        ({"rng": "seed"}, InvalidValueError, "rng must be"),
        ({"executor": 4}, InvalidTypeError, "executor must be"),
        ({"executor": ThreadPoolExecutor}, InvalidTypeError, "executor must be"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, error, message):
    with pytest.raises(error, match=message):
        run_draws(uniforms, **{"draws": 10, "cells_per_draw": 1, **options})


def test_a_process_pool_gives_the_same_results():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        assert long_runs(pool) == long_runs(None)
        with pytest.raises(InvalidTypeError, match="top level of a module"):
            npi.bootstrap_reproducibility(lambda x: x[0] > 0, [1, 2, 3], executor=pool)


def test_a_dask_cluster_gives_the_same_results():
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        # The scheduler's health pages would otherwise take a fixed port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        assert long_runs(client.get_executor()) == long_runs(None)
        with pytest.raises(InvalidTypeError, match="get_executor"):
            long_runs(client)
