import pytest

from meshwright.errors import DataError
from meshwright.formats.terms import read_terms


@pytest.mark.parametrize(
    "content",
    [
        "D006470\tHémorragie\n".encode(),
        "Termes\r\nid;terme\r\n\r\nd006470;Hémorragie\r\n".encode("cp1252"),
        '"Hémorragie","http://id.nlm.nih.gov/mesh/D006470"\n'.encode("utf-8-sig"),
        "D006470\tHémorragie\n".encode("utf-16"),
        """<Set><DescriptorRecord><DescriptorUI>D006470</DescriptorUI><DescriptorName><String>
        Hémorragie[Hemorrhage]</String></DescriptorName><Term><TermUI>T1</TermUI>
        <String>Bleeding</String></Term></DescriptorRecord></Set>""".encode(),
        """<Set><DescriptorRecord><DescriptorUI>D006470</DescriptorUI><DescriptorName>
        <StringFR>Hémorragie</StringFR><StringUS>Hemorrhage</StringUS></DescriptorName>
        </DescriptorRecord></Set>""".encode(),
    ],
)
def test_french_terms_are_read_however_they_were_saved(tmp_path, content):
    (tmp_path / "terms").write_bytes(content)
    assert read_terms(tmp_path / "terms") == {"D006470": ["Hémorragie"]}


def test_a_table_with_a_third_column_is_ambiguous(tmp_path):
    (tmp_path / "terms").write_text("D006470\tHemorrhage\tHémorragie\n", "utf-8")
    with pytest.raises(DataError, match="line 1: more than two columns"):
        read_terms(tmp_path / "terms")
