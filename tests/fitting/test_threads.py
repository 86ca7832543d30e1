import pytest
import scipy.linalg  # noqa: F401  It loads both BLAS libraries.
from threadpoolctl import threadpool_info, threadpool_limits

from edgepinn.fitting.threads import WORK_OF_A_THREAD, one_thread, threads_for


def blas_threads():
    (count,) = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    return count


@pytest.mark.parametrize(("allowed", "work", "threads"), [(3, 1.9, 1), (3, 2, 2), (3, 50, 3), (1, 50, 1)])
def test_only_large_work_gets_threads_and_no_more_than_the_caller_allows(allowed, work, threads):
    with threadpool_limits(allowed):
        with one_thread():
            with threads_for(work * WORK_OF_A_THREAD):
                assert blas_threads() == threads
            assert blas_threads() == 1
        assert blas_threads() == allowed
