from itertools import chain, count

from hypothesis import given, settings
from hypothesis import strategies as st

from meshwright.document import Document, Failure
from meshwright.model.batching import LONGEST_TEXT, batches


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([None, 0, 1_500, 90_000, 3_000_000])), st.integers(1, 9))
def test_every_record_comes_once_and_in_order(lengths, jobs):
    records = [
        Failure(str(number), "bad") if length is None else Document(str(number), body="a" * length)
        for number, length in enumerate(lengths)
    ]
    made = list(batches(records, jobs))
    assert all(made) and list(chain(*made)) == records


def test_a_short_job_is_shared_evenly_but_a_tiny_one_is_not():
    abstract = Document(abstract="a" * 1500)
    assert [len(batch) for batch in batches([abstract] * 600, 3)] == [200, 200, 200]
    assert [len(batch) for batch in batches([abstract] * 10, 3)] == [10]


def test_long_lists_of_headings_make_small_batches():
    assert max(map(len, batches([Document(title="Gout")] * 1500, 2, headings=1000))) <= 32


def test_reading_ahead_does_not_grow_with_the_cores():
    def read_ahead(jobs):
        numbers = count()
        next(batches((Document(str(number)) for number in numbers), jobs))
        return next(numbers)

    assert read_ahead(16) == read_ahead(256) < 10_000


def test_an_overlong_text_fails_alone():
    long, short = Document("1", body="a" * (LONGEST_TEXT + 1)), Document("2", "Gout")
    first, second = chain(*batches([long, short], 2))
    assert "longer than" in first.error and first.original is long and second is short
