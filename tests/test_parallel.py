import os
import threading

from joblib import parallel_config

from facesieve.parallel import run_jobs


def workers(prefer):
    def worker(_):
        return os.getpid(), threading.get_ident()

    return set(run_jobs(worker, range(20), "", prefer))


def test_the_callers_joblib_settings_hold():
    with parallel_config(n_jobs=1):
        assert workers("threads") == workers("processes") == {(os.getpid(), threading.get_ident())}
    with parallel_config(backend="threading", n_jobs=2):
        assert {process for process, _ in workers("processes")} == {os.getpid()}
    with parallel_config(backend="loky", n_jobs=2):
        assert os.getpid() not in {process for process, _ in workers("threads")}


def test_results_keep_their_order_and_threads_do_not_run_far_ahead():
    begun = []
    with parallel_config(n_jobs=2):
        results = run_jobs(lambda item: begun.append(item) or item, range(1000), "", "threads")
    assert next(results) == 0
    assert len(begun) < 20
    assert list(results) == list(range(1, 1000))
