"""A table of listings: its forms, its bad rows, and a second load."""

from pathlib import Path

import pandas
import pytest
from served import Talk, client_of, put, service_on

import nego_offline as nego
from nego_offline.server.catalogue import load_catalogue
from nego_offline.server.shop import Shop

HEADER = "id,title,listing_price,minimum,stock,public,category,days_listed,fact_colour\n"
ROWS = "1,Bike,1250.5,900,1,yes,bikes,3,green\n2,=Lamp,120,60,unlimited,,007,,\n"


def load(text=None, store="shop.db", file="listings.csv", models=("price", "division")):
    if text is not None:
        Path(file).write_text(text)
    load_catalogue(Shop(service := service_on(store, *models)), file)
    return client_of(service)


def test_every_form_of_a_table_gives_the_same_listings():
    def listings(*given, **more):
        client = load(*given, **more)
        return [client.get(f"/listings/{id}").json() for id in (1, 2)]

    bike, lamp = plain = listings(HEADER + ROWS)
    assert bike["brief"] == {"role": "seller", "listing_price": 1250.5, "title": "Bike"} | {
        "context": {"category": "bikes", "days_listed": 3},
        "facts": {"colour": "green"},
    }
    assert [(each["stock"], each["public"], each["model"]) for each in plain] == [
        (1, True, "price"),
        (None, False, "price"),
    ]
    assert lamp["brief"]["context"] == {"category": "007", "days_listed": None}
    german = "Made-up stock\n\n" + (HEADER.upper() + ROWS).replace(",", ";").replace("1250.5", "1.250,50")
    assert listings(german, "german.db", "german.csv") == plain
    table = pandas.read_csv("listings.csv", dtype={"category": str})
    table.to_parquet("a.parquet"), table.to_json("a.json", orient="records")
    table.replace("=Lamp", "Lamp").to_excel("a.xlsx", index=False)
    assert [listings(None, f"{file}.db", file) for file in ("a.parquet", "a.json")] == [plain] * 2
    assert listings(None, "excel.db", "a.xlsx")[0] == bike


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,Sofa,cheap,50,1,,,,", "listing_price 'cheap' is not a number"),
        ("3,Sofa,-5,0,1,,,,", "listing price must be"),
        ("3,Sofa,\u20ac100,50,1,,,,", "add a column named currency"),
        ("3,Sofa,100,,1,,,,", "minimum is empty"),
        ("3,Sofa,100,500,1,,,,", "No deal can meet"),
        ("3,Sofa,100,50,1.5,,,,", "not a whole number"),
        ("3,Sofa,100,50,1,maybe,,,", "neither yes nor no"),
        ("1,Sofa,100,50,1,,,,", "'1' is there twice"),
        (",Sofa,100,50,1,,,,", "id is"),
        ("Total,,1370.5,960,1,,,,", "row of sums"),
        ("3,Sofa,100", "3 cells"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(row, cause):
    with pytest.raises(nego.NegoError, match=f"line 4: .*{cause}"):
        load(HEADER + ROWS + row)
    assert client_of(service_on("shop.db", "price")).get("/listings/1").status_code == 404


def test_a_missing_column_or_model_is_named():
    with pytest.raises(nego.NegoError, match="no column minimum"):
        load("id,listing_price,minimun\n1,5,3")
    with pytest.raises(nego.NegoError, match="column named model"):
        load(HEADER + ROWS, models=("price", "linear"))
    client = load(
        "id,listing_price,minimum,models\n1,50,30,price=9 price-linear=1", models=("price", "linear")
    )
    assert client.get("/listings/1").json()["models"] == {"price": 9, "price-linear": 1}


def test_a_second_load_changes_only_what_the_file_changed(store):
    table = "id,listing_price,minimum,stock\nlamp,200,140,2\nsofa,300,200,1\n"
    client = load(table, store)
    talks = [Talk.about(client) for _ in range(2)]
    assert [talk.move("propose", 200)["deal"] for talk in talks] == [200] * 2
    talks[0].post("complete"), put(client, "sofa", minimum=150, stock=7)

    def loaded(text):
        client = load(text, store)
        listings = (client.get(f"/listings/{id}").json() for id in ("lamp", "sofa"))
        return [(each["minimum"], each["stock"], each["held"]) for each in listings]

    assert loaded(table) == [(140, 0, 1), (150, 7, 0)]
    assert loaded(table.replace("140", "120")) == [(120, 0, 1), (150, 7, 0)]
    assert loaded(table.replace("140,2", "120,5")) == [(120, 4, 1), (150, 7, 0)]
