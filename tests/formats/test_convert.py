import errno
import gzip
import json
import os
import subprocess
import sys

import pytest
from formats import samples

from meshwright import formats
from meshwright.document import Document
from meshwright.errors import DataError

COMMAND = [sys.executable, "-m", "meshwright", "convert"]


def convert(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)


def test_standard_input_to_a_gzipped_file(tmp_path):
    output = tmp_path / "out.ris.gz"
    assert convert("-", "-o", output, input=samples.NBIB.encode()).returncode == 0
    assert b"KW  - *Leg Ulcer" in gzip.decompress(output.read_bytes())


def test_a_bad_record_is_named_and_the_rest_written():
    run = convert("-", "--column", "title=Name", input=b"PMID,Name\n1,A\n2,B,b\n3,C\n")
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(line["id"], "error" in line) for line in lines] == [("1", 0), ("2", 1), ("3", 0)]
    assert run.returncode == 1
    assert run.stderr.count(b"\n") == 1
    assert b"standard input, line 3" in run.stderr


def test_the_last_message_says_that_the_file_was_written(tmp_path):
    run = convert("-", "-o", "out.csv", input=b"PMID,Title\n1,A\n2,B,b\n3,C\n", cwd=tmp_path)
    assert run.stderr.splitlines()[-1] == b"Wrote out.csv, with errors in 1 of 3 records"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_is_utf_8_in_any_locale(encoding):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
    run = convert("-", "--format", "table", input="TGF-β".encode(), env=os.environ | locale)
    assert "TGF-β\n".encode() in run.stdout


def test_a_truncated_file_leaves_the_output_alone(tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_text("before")
    run = convert("-", "-o", output, input=samples.pubmed_xml(samples.ARTICLE * 2)[:-99].encode())
    assert (run.returncode, run.stderr.count(b"\n"), output.read_text()) == (1, 1, "before")
    assert list(tmp_path.iterdir()) == [output]


def test_an_input_is_never_the_output(tmp_path):
    path = tmp_path / "search.csv"
    path.write_bytes(samples.CSV.encode())
    with path.open("rb") as stream:
        runs = [convert(tmp_path, "-o", path), convert("-", "-o", path, stdin=stream)]
    assert [run.returncode for run in runs] == [2, 2]
    assert path.read_bytes() == samples.CSV.encode()


@pytest.mark.parametrize(
    "call", [["-", "-o", "out.doc"], ["-", "--column", "x=y"], ["-", "--format", "x"]]
)
def test_wrong_calls(call, tmp_path):
    run = convert(*call, input=b"Zinc", cwd=tmp_path)
    assert (run.returncode, run.stdout, run.stderr.count(b"\n")) == (2, b"", 1)


def test_a_closed_pipe_ends_quietly(tmp_path):
    path = tmp_path / "many.jsonl"
    path.write_text('{"id": "1", "title": "Zinc"}\n' * 50_000)
    with subprocess.Popen([*COMMAND, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
@pytest.mark.parametrize(
    ("mishap", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), DataError)],
)
def test_interrupted_writing_leaves_nothing(extension, mishap, raised, tmp_path):
    def records():
        yield Document("1", "Zinc")
        raise mishap

    with pytest.raises(raised):
        formats.write(records(), tmp_path / f"out.{extension}")
    assert not list(tmp_path.iterdir())


def test_importing_loads_no_library_of_a_format():
    heavy = "{'lxml', 'numpy', 'xlsxwriter', 'pypdfium2', 'python_calamine', 'pylatexenc'}"
    code = f"import sys, meshwright.formats; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
