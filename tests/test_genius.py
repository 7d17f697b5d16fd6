import csv
import shutil

import numpy as np
import pytest
from conftest import HOLIDAY

from nego_offline import NegoError, load_domain
from nego_offline.games.multi_issue.genius import load_domains

BID = {"Place": "lake", "Lodging": "hotel", "Travel": "train", "Nights": 9}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new), encoding="utf-8")


def write_ranges(folder, sizes):
    """A domain of integer issues, which one side wants high and the other low."""
    folder.mkdir()

    def issues(evaluator):
        return "".join(
            f'<issue index="{n}" name="i{n}" type="integer" lowerbound="1" upperbound="{size}">'
            f'{evaluator(size)}</issue><weight index="{n}" value="{n + 1}"/>'
            for n, size in enumerate(sizes)
        )

    (folder / "d.xml").write_text(f"<negotiation_template>{issues(lambda _: '')}</negotiation_template>")
    for name, evaluator in {
        "a": lambda size: '<evaluator parameter0="-1" parameter1="1"/>',
        "b": lambda size: f'<evaluator parameter0="{size}" parameter1="-1"/>',
    }.items():
        (folder / f"{name}.xml").write_text(f"<utility_space>{issues(evaluator)}</utility_space>")
    return folder


def test_the_published_domains_match_an_independent_reader(genius):
    rows = list(csv.DictReader((genius / "expected.csv").read_text().splitlines()))
    assert len(rows) == 23
    for row in rows:
        domain = load_domain(genius / row.pop("domain"))
        terms = [getattr(side, name) for name in ("reservation", "discount") for side in domain.profiles]
        expected = [float(figure) for figure in row.values()]
        assert [domain.outcome_count, domain.opposition, *terms] == pytest.approx(expected, abs=6e-4)


def test_of_the_published_folder_only_the_non_linear_domain_is_left_out(genius):
    domains, refused = load_domains(genius)
    assert len(domains) == 24 and "IntegerDomain" in [domain.name for domain in domains]
    assert list(refused) == ["TenIssues"] and "non-linear" in refused["TenIssues"]


def test_a_utility_is_the_weighted_sum_of_scaled_evaluations():
    domain = load_domain(HOLIDAY)
    hiker, sightseer = domain.profiles
    assert domain.outcome_count == 4 * 3 * 3 * 9
    assert hiker.utility(BID) == pytest.approx(0.45 * 7 / 10 + 0.1 / 5 + 0.15 * 3 / 4 + 0.3 * 0.75)
    assert (hiker.reservation, hiker.discount, sightseer.discount) == (0.3, 1, 0.9)
    assert load_domain(HOLIDAY, ["sightseer.xml", "hiker.xml"]).profiles[1].reservation == 0.3


@pytest.mark.parametrize(
    "change",
    [
        lambda text: ("\ufeff\n\n" + text).replace("\n", "\r\n").encode(),
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: text.replace("item", "ITEM").replace("Place", "place ").replace("lake", "Lake").encode(),
        lambda text: ("<!-- mine -->" + text.replace('name="holiday"', 'name="sun & sea"')).encode(),
        lambda text: (
            text.replace('value="0.45"', 'value="4.5"')
            .replace('"0.1"', '"1"')
            .replace('"0.15"', '"1.5"')
            .replace('4" value="0.3"', '4" value="3"')
            .encode()
        ),
    ],
)
def test_a_profile_saved_another_way_reads_the_same(holiday, change):
    (holiday / "hiker.XML").write_bytes(change((holiday / "hiker.xml").read_text()))
    (holiday / "hiker.xml").unlink()
    np.testing.assert_allclose(load_domain(holiday).scenario(), load_domain(HOLIDAY).scenario())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</objective>", "", r"hiker.xml, line \d+: it is not well-formed"),
        ('name="Travel"', 'name="Transport"', "hiker.xml, line 2: the profile's issues differ"),
        ('"tent"', '"yurt"', "line 10: the values of the issue 'Lodging' differ.*yurt"),
        ('upperbound="11"', 'upperbound="12"', "bounds of the issue 'Nights' differ"),
        ('value="0.45"', 'value="0,45"', "must be a number such as 0.5, not '0,45'"),
        ('value="0.45"', 'value="-1"', "must be 0 or more"),
        ('<weight index="2" value="0.1"/>', "", "'Lodging' has no <weight>"),
        ('reservation value="0.3"', 'reservation value="30"', "must be from 0 to 1"),
        ("</objective>", "<ufun/></objective>", "non-linear"),
        ("<utility_space>", '<!DOCTYPE a [<!ENTITY b "c">]><utility_space>', "never expanded"),
        (
            "<utility_space>",
            '<!DOCTYPE a [<!ENTITY b SYSTEM "domain.xml">]><utility_space>',
            "never expanded",
        ),
    ],
)
def test_a_bad_profile_is_named_with_its_cause(holiday, old, new, message):
    edit(holiday / "hiker.xml", old, new)
    with pytest.raises(NegoError, match=message):
        load_domain(holiday)


def test_a_spare_file_is_reported_and_a_missing_one_refused(holiday):
    shutil.copy(holiday / "hiker.xml", holiday / "third.xml")
    with pytest.warns(UserWarning, match="and not third.xml"):
        load_domain(holiday)
    for name in ("third", "hiker"):
        (holiday / f"{name}.xml").unlink()
    with pytest.raises(NegoError, match=r"missing a profile.*only sightseer"):
        load_domain(holiday)
    with pytest.raises(NegoError, match="no folder"):
        load_domain(holiday / "elsewhere")


def test_ten_million_outcomes_load_exactly_and_more_are_refused(tmp_path):
    domain = load_domain(write_ranges(tmp_path / "largest", [10] * 7))
    assert domain.outcome_count == 10**7
    assert domain.opposition == pytest.approx(0.5**0.5)  # the utilities add up to 1
    with pytest.raises(NegoError, match="over the limit of 10,000,000"):
        load_domain(write_ranges(tmp_path / "too large", [10] * 30))
