"""CSV and TSV as people save them."""

import csv
import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

CLEAN = [[1.5, -2, 3000], [4, 0.25, 1234.5], [-7, 8, 9]]
FORMS = {
    "bare": "1.5,-2,3000\n4,0.25,1234.5\n-7,8,9",
    "header, BOM and CRLF": "\ufeffa,b,c\r\n1.5,-2,3e3\r\n4,.25,1234.5\r\n-7,+8,9\r\n",
    "CR": "a,b,c\r1.5,-2,3000\r4,0.25,1234.5\r-7,8,9\r",
    "titles": "Trial 7,,\nExported,2024,\n,,\na,b,c\n1.5,-2,3000\n4,0.25,1234.5\n-7,8,9\n",
    "title without header": "Trial 7\n\n1.5,-2,3000\n4,0.25,1234.5\n-7,8,9\n",
    "units": "a,b,c\ncm,kg,s\n1.5,-2,3000\n4,0.25,1234.5\n-7,8,9\n",
    "quotes": '"a","b\nb","c,"""\n"1.5","-2","3,000"\n"4","0.25","1,234.5"\n"-7","8","9"\n',
    "German": "sep=;\na;b;c\n1,5;-2;3.000\n4;0,25;1.234,5\n-7;8;9\n",
    "French": "a;b;c\n1,5;\u22122;3\u202f000\n4;25 %;1\u00a0234,5 €\n-7;8;9\n",
    "quoted commas": '"1,5",-2,3000\n4,"0,25","1234,5"\n-7,8,9\n',
    "accounts": 'a,b,c\n$1.50,(2),"$3,000"\n4,25%,1234.5\n($7.00),8,9\n',
    "tabs": "a\tb\tc\n1,5\t-2\t3000\n4\t0,25\t1234,5\n-7\t8\t9\n",
    "spaces": "# made by savetxt\n  1.5  -2  3000\n  4.0 0.25\t1234.5 \n -7 8 9\n",
    "blank lines and margins": "\n,a,b,c,\n,1.5, -2 ,3000,\n\n,,,,\n,4,0.25,1234.5,\n,-7,8,9,\n\n",
    "text columns": 'id,a,b,kind,c\n"Ann; 1,2",1.5,-2,x,3000\nBo,4,0.25,y,1234.5\n"Cy,-7,8,x,9\n',
    "labels without header": "1.5,-2,3000,x\n4,0.25,1234.5,y\n-7,8,9,x\n",
    "names with #": "n,a,b,c\n#1,1.5,-2,3000\n#x,4,0.25,1234.5\n#3,-7,8,9\n",
    "pandas": ",0,1,2\n0,1.5,-2,3000\n1,4,0.25,1234.5\n2,-7,8,9\n",
    "R": '"a","b","c"\n"1",1.5,-2,3000\n"2",4,0.25,1234.5\n"3",-7,8,9\n',
    "remarks": "a,b,c\n1.5,-2,3000\n# checked\n4,0.25,1234.5\n-7,8,9\n\nSource: our lab\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(gpupca, form):
    Path("t.csv").write_bytes(FORMS[form].encode())
    assert_array_equal(gpupca.read("t.csv"), CLEAN)


def test_encodings(gpupca):
    text = "name\tä\tb\tc\nÅ\t1.5\t-2\t3000\nø\t4\t0.25\t€1234.5\nü\t-7\t8\t9\n"
    for content in (text.encode("utf-16"), text.encode("cp1252"), gzip.compress(text.encode())):
        Path("t.txt").write_bytes(content)
        assert_array_equal(gpupca.read("t.txt"), CLEAN)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,c\n1,,3\n4,5,6\n7,8,9\n", "line 2, column 2 ('b'): the cell is empty"),
        (",2,9\n4,5,6\n7,1,9\n", "line 1, column 1: the cell is empty"),
        ("1,2,\n4,5,6\n7,8,9\n", "line 1, column 3: the cell is empty"),
        ("a,b,c\n1,2,\n4,5,\n7,8,\n", "line 2, column 3 ('c'): the cell is empty"),
        ("a,b\nNA,NA\n1,2\n3,4\n", "line 2, column 1 ('a'): 'NA' is a missing value"),
        ("nan,nan\n1,2\n3,4\n", "line 1, column 1: 'nan' is a missing value"),
        ("1,2,3\n\n4,inf,6\n7,8,9\n", "line 3, column 2: 'inf' is not a finite number"),
        ("1,2,x3\n4,5,6\n7,8,9\n", "line 1, column 3: 'x3'"),
        ("a,b\n1,5 kg\n2,6 kg\n", "line 2, column 2 ('b'): '5 kg'"),
        ("1,2,3\n4,5\n7,8,9\n", "line 2 has 2 cell(s)"),
        ("1,2,3\n4,5,6,7\n7,8,9\n", "line 2 has 4 cell(s)"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 1 has 2 names, but line 2 has 4 cells"),
        ("1.5;2\n3.5;4\n5,5;6\n", "line 3, column 1: '5,5' does not have '.'"),
        ("a\tb\n1,234\t5\n2,345\t6\n", "line 2: '1,234' may have decimals or thousands"),
        ("who,2019,2020,2021\nA,1,5,2\nB,7,3,4\n", "line 1 may be a header"),
        ("who,a,b\nA,1,5\nB,7,3\nTotal,8,8\n", "line 4 is marked 'Total'"),
        ("who,a,b\nA,1,5\nB,7,3\n\nMean,4,4\nSD,3,1\n", "line 5 is marked 'Mean'"),
        ("sample,400.5,401.7\nA,0.1,0.5\nB,0.7,0.3\n", "line 1 may be a header"),
        ("9.5,9,8.4,8,7,6.5,6,5\n1,3,2,1,1,1,1,1\n", "line 1 may be a header"),
        ("who,a,b,c\nA,,,\nB,7,3,1\nC,1,1,2\n", "line 2, column 2 ('a'): the cell is empty"),
        ("a,b\n1,2\na,b\n3,4\n", "line 3"),
        ("just some words\n", "not a table of numbers"),
    ],
)
def test_the_message_names_the_line_and_cause(gpupca, text, words):
    Path("t.csv").write_text(text)
    assert words in gpupca.unreadable("t.csv")


def test_options_settle_what_is_ambiguous(gpupca):
    Path("t.csv").write_text("400\t410\t420\t430\t440\n1\t1,234\t5\t2\t0\n2\t2,345\t6\t1\t9\n")
    assert gpupca.read("t.csv", "--header", "--decimal", "comma")[0, 1] == 1.234
    assert gpupca.read("t.csv", "--no-header", "--decimal", "point")[1, 1] == 1234
    options = ["--label-column", "400", "--ignore-column", "2", "--ignore-column", "440"]
    assert_array_equal(gpupca.read("t.csv", "--header", *options), [[5, 2], [6, 1]])


def test_a_long_table_is_exact_and_its_first_fault_is_named(gpupca, rng):
    values = rng.normal(size=(20000, 5)) * 10.0 ** rng.integers(-20, 20, (20000, 5))
    np.savetxt("t.csv", values, delimiter=",", header="a,b,c,d,e")
    assert_array_equal(gpupca.read("t.csv"), values)
    gpupca("convert", "t.csv", "-o", "again.csv")
    assert_array_equal(np.loadtxt("again.csv", delimiter=",", skiprows=1), values)
    values[[12345, 19000], 2] = np.nan
    np.savetxt("t.csv", values, delimiter=",")
    assert "line 12346, column 3" in gpupca.unreadable("t.csv")


def test_cells_of_several_lines_all_through_a_large_table(gpupca):
    remark = "\n".join(["x,7,7"] * 2000)
    Path("t.csv").write_text("".join(f'"{remark}",{i},7\n' for i in range(800)))
    assert_array_equal(gpupca.read("t.csv"), [[i, 7] for i in range(800)])


def test_a_model_finds_its_columns_by_name(gpupca, samples):
    np.savetxt("t.csv", samples[:, :3], delimiter=",", header="a,b,c", comments="")
    np.savetxt("u.csv", samples[:, [2, 7, 0, 1]], delimiter=",", header="c,other,a,b", comments="")
    np.savetxt("v.csv", samples[:, :3], delimiter=",", header="a,b,d", comments="")
    gpupca("fit", "t.csv", "-k", 2, "-o", "m.npz")
    gpupca("transform", "m.npz", "t.csv", "-o", "t.npy")
    gpupca("transform", "m.npz", "u.csv", "-o", "u.npy")
    assert_allclose(np.load("t.npy"), np.load("u.npy"))
    assert "column 'c'" in gpupca.refusal("transform", "m.npz", "v.csv", "-o", "v.npy")


def test_text_that_we_write_stays_text(gpupca, photos):
    for old, new in zip("abc", ['=SUM(1,2)"', "007", "3"], strict=True):
        os.rename(f"photos/{old}", f"photos/{new}")
    gpupca("convert", "photos", "-o", "x.csv")
    rows = list(csv.reader(Path("x.csv").read_text().splitlines()))
    assert {row[1] for row in rows[1:]} == {"'=SUM(1,2)\"", "'007", "3"}
    assert rows[-1][0] == "'=SUM(1,2)\"/04.png"
    gpupca("convert", "x.csv", "-o", "y.csv")
    assert Path("y.csv").read_text() == Path("x.csv").read_text()
