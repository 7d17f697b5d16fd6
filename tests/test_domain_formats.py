"""Domains as GENIUS, NegMAS and GeniusWeb write them."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import HOLIDAY, fault

import nego_offline as nego
from nego_offline import NegoError, load_domain
from nego_offline.games.multi_issue.genius import load_domains


def utilities(domain, **bid):
    return [profile.utility(bid) for profile in domain.profiles]


def copied(name):
    return shutil.copytree(fault(name), Path(name))


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_published_integer_domain_has_genius_own_utilities(genius):
    domain = load_domain(genius / "IntegerDomain")
    assert utilities(domain, price=0, otherprice=0) == pytest.approx([0.65, 0.5])


@pytest.mark.parametrize(
    ("evaluator", "expected"),
    [
        ('offset="0.2" slope="0.1"', [0.2, 0.3, 0.4]),
        ('offset="0.5" slope="0.4"', [0.5, 0.9, 1]),
        ('offset="0.5" slope="-0.4"', [0.5, 0.1, 0]),
        ('parameter0="0.2" parameter1="0.1"', [0.5, 0.6, 0.7]),
        ('parameter0="0" parameter1="1"', [0.6, 0.8, 1]),
    ],
)
def test_an_integer_issue_is_evaluated_as_its_writer_does(evaluator, expected):
    issue = '<issue index="1" name="n" type="integer" lowerbound="3" upperbound="5">{}</issue>'
    Path("d.xml").write_text(f"<negotiation_template>{issue}</negotiation_template>")
    for name in "ab":
        Path(f"{name}.xml").write_text(
            f"<utility_space>{issue.format(f'<evaluator {evaluator}/>')}</utility_space>"
        )
    assert [utilities(load_domain("."), n=n)[0] for n in (3, 4, 5)] == pytest.approx(expected)


def test_an_integer_issue_may_list_its_values():
    folder = copied("negmas-integer-items")
    assert utilities(load_domain(folder), crates=3, day="friday") == pytest.approx([0.6, 0.4])
    change(folder / "domain.xml", 'upperbound="3"', 'upperbound="4"')
    with pytest.raises(NegoError, match=r"'crates' differ from the domain's: \['4'\]"):
        load_domain(folder)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16"])
def test_a_declared_encoding_is_followed(encoding):
    for path in (folder := copied("negmas-integer-items")).iterdir():
        text = path.read_text().replace("friday", "frédag &amp; helg")
        path.write_text(f'<?xml version="1.0" encoding="{encoding}"?>{text}', encoding=encoding)
    assert utilities(load_domain(folder), crates=3, day="frédag & helg") == pytest.approx([0.6, 0.4])


def test_a_value_that_is_listed_twice_counts_once():
    for path in (folder := copied("negmas-integer-items")).iterdir():
        change(
            path,
            '<item index="1" value="monday"',
            '<item value="monday" evaluation="9"/><item value="monday"',
        )
    with pytest.warns(UserWarning, match="line .: the issue 'day' lists 'monday' twice"):
        domain = load_domain(folder)
    assert domain.outcome_count == 6 and utilities(domain, crates=1, day="friday") == pytest.approx([0, 1])


@pytest.fixture
def several():
    """As in ANAC 2012: domains of the same issues, which only their files' names tell apart."""
    (folder := Path("X")).mkdir()
    for name, reservation in {"X-1": 0.1, "X-10": 0.2, "X-2": 0.3}.items():
        for old, new in {"domain": "domain", "buyer": "prof1", "seller": "prof2"}.items():
            path = shutil.copy(fault("negmas-integer-items") / f"{old}.xml", folder / f"{name}-{new}.xml")
            change(path, "</objective>", f'</objective><reservation value="{reservation}"/>')
    return folder


def test_each_of_a_folders_domains_finds_its_own_profiles(several):
    shutil.copytree(HOLIDAY, several, dirs_exist_ok=True)
    domain = load_domain(several / "X-10-domain.xml")
    assert (domain.name, [side.name for side in domain.profiles]) == (
        "X-10",
        ["X-10-prof1.xml", "X-10-prof2.xml"],
    )
    assert [each.profiles[1].reservation for each in load_domains(several)[0][:3]] == [0.1, 0.2, 0.3]
    assert len(load_domains(Path())[0]) == 4  # as a subfolder
    with pytest.raises(NegoError, match=r"X-1-domain.xml, X-10-domain.xml.*Give the path of one"):
        load_domain(several)
    with pytest.raises(NegoError, match="is no domain file"):
        load_domain(several / "X-1-prof1.xml")


@pytest.mark.parametrize(("path", "played"), [("X", {"X-1", "X-10", "X-2"}), ("X/X-2-domain.xml", {"X-2"})])
def test_collect_plays_every_domain_of_a_folder_or_that_of_a_file(several, path, played):
    assert set(nego.collect(domain=path, games=30, rounds=2).scenarios("train").titles) == played


def test_a_profile_that_could_be_of_two_domains_is_not_guessed(several):
    (several / "X-1-prof1.xml").rename(several / "Anne.xml")
    with pytest.raises(NegoError, match=r"Anne.xml could belong to X-1-domain.xml or"):
        load_domain(several / "X-1-domain.xml")


@pytest.mark.parametrize("names", [("Car", "Car_small"), ("d1", "d10"), ("Car-domain", "Car-plus-domain")])
def test_a_domain_whose_name_starts_anothers_keeps_its_profiles(names):
    files = {
        name: [f"{name.removesuffix('-domain')}_{side}.xml" for side in ("buyer", "seller")] for name in names
    }
    for name, profiles in files.items():
        for old, new in zip(("domain", "buyer", "seller"), (f"{name}.xml", *profiles), strict=True):
            shutil.copy(fault("negmas-integer-items") / f"{old}.xml", new)
    assert {name: [side.name for side in load_domain(f"{name}.xml").profiles] for name in names} == files


@pytest.mark.filterwarnings("ignore:.*using the profiles")
def test_the_profiles_of_a_broken_domain_go_to_no_other(several):
    for name in ("X-1", "X-10"):
        (several / f"{name}-domain.xml").write_text("<negotiation_template><issue")
    (domain,), refused = load_domains(several)
    assert domain.profiles[0].name == "X-2-prof1.xml" and "well-formed" in refused["X-1-domain.xml"]


def test_what_negmas_writes_keeps_its_utilities_or_is_refused():
    negmas = pytest.importorskip("negmas", reason="the negmas extra is not installed")
    from negmas.preferences.discounted import ExpDiscountedUFun, LinDiscountedUFun

    def written(ufun):
        negmas.Scenario(space, [ufun, ufun]).to_genius_files(Path("d.xml"), [Path("a.xml"), Path("b.xml")])
        return load_domain(".").profiles[0]

    space = negmas.make_os([negmas.make_issue(11, "price"), negmas.make_issue((1, 5), "days")])
    ufun = negmas.LinearUtilityFunction([0.05, 0.1], outcome_space=space, reserved_value=0.45)
    side = written(ufun)
    assert [side.utility({"price": 0, "days": 5}), side.reservation] == pytest.approx([ufun((0, 5)), 0.45])
    for discounted in (LinDiscountedUFun(ufun, 0.1), ExpDiscountedUFun(ufun, 0.9, "time")):
        with pytest.raises(NegoError, match="loss over time is not supported"):
            written(discounted)
    with pytest.warns(UserWarning, match="belongs to no issue"):
        written(negmas.LinearAdditiveUtilityFunction([abs, abs], [1, 1], 0.2, outcome_space=space))


def test_too_many_issues_are_refused_before_the_rest_is_parsed():
    issues = "".join(f'<issue name="{n}"><item value="a"/></issue>\n' for n in range(80_000))
    Path("d.xml").write_text(f"<negotiation_template>{issues}<never closed")
    with pytest.raises(NegoError, match="line 65: a domain needs from 1 to 64 issues"):
        load_domain(".")


@pytest.mark.parametrize("path", ["", "lunch.json"])
def test_a_geniusweb_domain_loads(path):
    (copied("geniusweb-lunch") / "specials.json").write_text('{"size": 4}')
    for folder in (".", "geniusweb-lunch"):
        Path(folder, "pom.xml").write_text("<project/>")
    domain = load_domain(Path("geniusweb-lunch", path))
    assert utilities(domain, dish="soup", drink="juice") == pytest.approx([0.7, 0.7])
    assert [each.name for each in load_domains(Path())[0]] == [domain.name] == ["geniusweb-lunch"]


def test_geniusweb_has_ranges_unscaled_utilities_and_a_reservation_bid():
    issues = {"price": {"range": {"low": 10, "high": 10.3, "step": 0.1}}, "days": {"range": [2, 7, 2]}}
    Path("d.json").write_text(json.dumps(domain := {"issuesValues": issues}))
    lines = {"price": (10, 0.2, 10.3, 0.8), "days": (2, 1, 4, 0.5)}
    keys = "lowValue", "lowUtility", "highValue", "highUtility"
    profile = {
        "domain": domain,
        "issueUtilities": {
            n: {"NumberValueSetUtilities": dict(zip(keys, lines[n], strict=True))} for n in lines
        },
        "issueWeights": {"price": 0.75, "days": 0.25},
        "reservationBid": {"issuevalues": {"price": 10.1}},
    }
    for name in "ab":
        Path(f"{name}.json").write_text(json.dumps({"LinearAdditiveUtilitySpace": profile}))
    side = load_domain(".").profiles[0]
    assert side.sizes == (4, 3) and side.reservation == pytest.approx(0.3)
    assert [side.utility({"price": 10.3, "days": days}) for days in (4, 6)] == pytest.approx([0.725, 0.6])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("LinearAdditiveUtilitySpace", "SumOfGroupsUtilitySpace", "is a SumOfGroupsUtilitySpace profile"),
        ('"soup": 1.0', '"stew": 1.0', "stew"),
        ('"soup": 1.0', '"soup": NaN', "from 0 to 1"),
        ("issueWeights", "weights", "no 'issueWeights'"),
        ('"profileA"}}', "", "line 1: it is not whole JSON"),
    ],
)
def test_a_faulty_geniusweb_profile_is_named(old, new, cause):
    change(copied("geniusweb-lunch") / "profileA.json", old, new)
    with pytest.raises(NegoError, match=f"profileA.json.*{cause}"):
        load_domain("geniusweb-lunch")


@pytest.mark.parametrize("path", ["all", "all/one", "all/one/domain.yml"])
def test_another_format_is_named_with_those_that_are_read(path):
    Path("all/one").mkdir(parents=True)
    Path("all/one/domain.yml").write_text("issues: []")
    Path("all/one/_stats.json").write_text("{}")
    with pytest.raises(NegoError, match=r"NegMAS's yml, which is not read.*GENIUS XML.*GeniusWeb JSON"):
        load_domains(Path(path))
