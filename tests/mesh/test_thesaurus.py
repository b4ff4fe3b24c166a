import gzip

import invented
import pytest

from meshwright.errors import DataError, UsageError
from meshwright.mesh.nlm_xml import read_edition
from meshwright.mesh.records import EntryCombination
from meshwright.mesh.thesaurus import Thesaurus


@pytest.fixture
def folder(tmp_path):
    return invented.write_mesh(tmp_path / "mesh")


@pytest.fixture
def thesaurus(folder, tmp_path):
    Thesaurus.of(read_edition([folder])).save(tmp_path / "saved")
    return Thesaurus.load(tmp_path / "saved")


def test_every_part_of_a_record_survives_saving(thesaurus):
    records = {descriptor.id: descriptor for descriptor in thesaurus.descriptors}
    assert thesaurus.year == 2024
    assert records["D003924"].terms == ("Type 2 Diabetes", "NIDDM")
    assert records["D003924"].trees == ("C19.1",)
    assert records["D003924"].qualifiers == invented.OF_DISEASES
    assert records["D003924"].scope_note == "About Diabetes Mellitus, Type 2."
    assert records["D008687"].actions == ("D007004",)
    assert records["D000005"].combinations == (EntryCombination("Q000293", "D000007"),)
    assert thesaurus.supplement(0) == ("C900001", "zorvaplatin")
    assert thesaurus.links.mapped_to.row(0).tolist() == [thesaurus.numbers["D002945"]]


@pytest.mark.parametrize("key", ["D008175", "d008175", "Lung Neoplasms", " lung  CANCER "])
def test_a_heading_is_found_by_id_name_or_entry_term(thesaurus, key):
    assert thesaurus.ids[thesaurus.find(key)] == "D008175"


def test_a_branch_is_named_by_heading_number_or_letter(thesaurus):
    def names(key):
        return {thesaurus.names[number] for number in thesaurus.branch(key)}

    assert names("Neoplasms") == names("c04") == {"Neoplasms", "Lung Neoplasms", "Breast Neoplasms"}
    assert names("A") == {"Abdomen", "Lung"}
    assert names("Male") == {"Male"}
    with pytest.raises(UsageError, match="C0"):
        thesaurus.branch("C0")


def test_gzip_is_recognised_whatever_the_name_and_subfolders_are_left(folder):
    plain = read_edition([folder])
    path = folder / "desc2024.xml"
    path.write_bytes(gzip.compress(path.read_bytes()))
    (folder / "old").mkdir()
    (folder / "old" / "desc2020.xml").write_text("not MeSH")
    assert read_edition([folder]) == plain


def test_bad_files_are_named(folder):
    text = (folder / "desc2024.xml").read_text("utf-8")
    (folder / "desc2023.xml").write_text(text, "utf-8")
    with pytest.raises(DataError, match="different years"):
        read_edition([folder])
    (folder / "desc2023.xml").write_text(text[:500], "utf-8")
    with pytest.raises(DataError, match=r"desc2023\.xml: cannot be read"):
        read_edition([folder])


def test_nlm_s_own_excerpts_are_read(shared_data):
    names = ("desc-samples.2016.xml.gz", "qual2014.xml.gz", "supp-samples.2016.xml.gz")
    edition = read_edition(shared_data / "formats" / "mesh" / name for name in names)
    assert any(descriptor.combinations for descriptor in edition.descriptors)
    assert all(concept.mapped_to for concept in edition.supplements)
