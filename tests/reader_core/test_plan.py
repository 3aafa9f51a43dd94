import numpy as np

from reader_core.text.plan import BatchPlan, reading_batches

LENGTHS = np.random.default_rng(0).integers(1, 400, size=1003)


def test_each_epoch_has_every_example_once_in_a_new_order_of_like_lengths():
    plan = BatchPlan(LENGTHS, 10, 50, seed=0)
    first, second = ([plan.batch(epoch * 101 + step) for step in range(101)] for epoch in (0, 1))
    for epoch in (first, second):
        assert sorted(np.concatenate(epoch)) == list(range(1003))
        assert sum(LENGTHS[batch].max() * len(batch) for batch in epoch) < 1.05 * LENGTHS.sum()
    assert set(first[0]) != set(second[0])


def test_a_step_depends_on_the_seed_alone():
    used, fresh, other = (BatchPlan(LENGTHS, 10, 5, seed) for seed in (0, 0, 1))
    used.batch(500)
    assert used.batch(150).tolist() == fresh.batch(150).tolist() != other.batch(150).tolist()


def test_reading_batches_keep_to_their_budget_unless_one_example_exceeds_it():
    batches = reading_batches(LENGTHS, 300)
    assert sorted(np.concatenate(batches)) == list(range(1003))
    assert all(len(batch) == 1 or LENGTHS[batch].max() * len(batch) <= 300 for batch in batches)
