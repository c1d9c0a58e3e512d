"""Dated series as websites, statistical offices and spreadsheets save them."""

import datetime

import openpyxl
import pytest

from hmmlab import Corrections, Model
from hmmlab.engine.files import examine

LEVEL = Model.gaussian([1], [[1]], [0], sds=[1])
PRICES = (1200.5, 990.25, 1010.0, 1005.75)
DAYS = [datetime.datetime(2023, 12, 28, 11) + datetime.timedelta(days) for days in (0, 1, 5, 12)]


def table(labels, values=PRICES, heading="Date,Close"):
    return "\n".join(
        [heading, *(f'"{label}","{value}"' for label, value in zip(labels, values, strict=True))]
    )


def dated(values=PRICES, heading="Date,Close"):
    return table([day.date() for day in DAYS], values, heading)


def read(path, **corrections):
    reading = examine(path, Corrections(**corrections))
    assert reading.document, reading.problem or reading.question
    return reading.document.sequences[0].observations


@pytest.mark.parametrize(
    "labels",
    [
        *(
            [day.strftime(layout) for day in DAYS]
            for layout in (
                *("%Y-%m-%d", "%Y%m%d", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y"),
                *("%b %d, %Y", "%d-%b-%y", "%Y-%m-%dT%H:%M:%S+08:00"),
            )
        ),
        ["2024/9/9", "2024/9/10", "2024/10/1", "2024/10/2"],
        ["2023年11月", "2023年12月", "2024年1月", "2024年2月"],
        ["2023Q3", "2023Q4", "2024Q1", "2024Q2"],
        ["Nov-23", "Dec-23", "Jan-24", "Feb-24"],
        ["1/5/2024 12:30 AM", "1/5/2024 9:00 AM", "1/5/2024 12:00 PM", "1/5/2024 1:00 PM"],
        ["1998", "1999", "2000", "2001"],
    ],
    ids=lambda labels: labels[0],
)
def test_rows_are_read_oldest_first_whichever_way_they_run(file, labels):
    assert read(file("up.csv", table(labels))) == PRICES
    newest_first = file("down.csv", table(labels[::-1], PRICES[::-1]))
    reading = examine(newest_first)
    [sequence] = reading.document.sequences
    assert (sequence.observations, list(sequence.labels)) == (PRICES, labels)
    assert "newest row is first" in str(reading.notes)
    assert read(newest_first, oldest_first=False) == PRICES[::-1]


@pytest.mark.parametrize(
    "labels", [["30 Dec", "31 Dec", "1 Jan", "2 Jan"], ["22:00", "23:00", "0:00", "1:00"]]
)
def test_the_turn_of_a_year_or_a_day_is_no_disorder(file, labels):
    assert read(file("d.csv", table(labels))) == PRICES


def test_dates_in_no_order_are_asked_about(file):
    rows = (2, 0, 3, 1)
    path = file("d.csv", table([DAYS[row].date() for row in rows], [PRICES[row] for row in rows]))
    by_date, as_saved = (examine(path, o.corrections).document for o in examine(path).question.options)
    assert by_date.sequences[0].observations == PRICES
    assert as_saved.sequences[0].observations == tuple(PRICES[row] for row in rows)


def test_dates_that_sort_in_two_ways_are_not_sorted(file):
    path = file("d.csv", table(["02/01/2024", "01/03/2024", "04/04/2024", "03/02/2024"]))
    assert "cannot be sorted" in str(examine(path, Corrections(oldest_first=True)).problem)


def test_shares_that_take_turns_are_not_run_together(file):
    rows = [
        f"{day.date()},{name},{price + more}"
        for day, price in zip(DAYS, PRICES, strict=True)
        for name, more in (("X", 0), ("Y", 1))
    ]
    path = file("d.csv", "\n".join(["date,ticker,close", *rows[::-1]]))
    parted = examine(path, Corrections(observation_columns=("close",))).question.options[0]
    sequences = examine(path, parted.corrections).document.sequences
    assert {each.name: each.observations for each in sequences}["X"] == PRICES


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "$990.25", "US$1,010", "$ 1005.75"], PRICES),
        (["1.200,50 €", "990,25 €", "1.010,00 €", "1.005,75 €"], PRICES),
        (["¥1200", "990元", "￥1010", "¥5"], (1200, 990, 1010, 5)),
        (["(1,200.50)", "($2.5)", "3.5-", "-$4"], (-1200.5, -2.5, -3.5, -4)),
        (["1.1K", "950.55M", "3.84B", "1.2万"], (1100, 950_550_000, 3_840_000_000, 12_000)),
        ([".", "3.95", "--", ".."], (None, 3.95, None, None)),
    ],
)
def test_money_and_gaps(file, cells, values):
    assert read(file("d.csv", dated(cells))) == values


@pytest.mark.parametrize(
    "footer",
    ["Average,2\nMax,3\nStd dev,1", "均值,2\n标准差,1", "Peak of 2024,7", ",7", "数据来源：交易所"],
)
def test_summaries_below_the_dates_are_no_ticks(file, footer):
    assert read(file("d.csv", f"{dated()}\n{footer}")) == PRICES


@pytest.mark.parametrize(
    "heading",
    ["Date,Close\n,USD", "Date,Close\n(day),(USD)", "Exported,today\nDate,Close"],
)
def test_units_and_titles_are_not_the_heading(file, heading):
    assert read(file("d.csv", dated(heading=heading)), observation_columns=("Close",)) == PRICES


def test_the_three_heading_rows_of_a_pandas_download(file):
    rows = (f"{day.date()},{price},7.5" for day, price in zip(DAYS, PRICES, strict=True))
    path = file("d.csv", "\n".join(["Price,Close,High", "Ticker,X,X", "Date,,", *rows]))
    assert [column.name for column in examine(path).columns] == ["Date", "Close", "High"]
    assert read(path, observation_columns=("Close",)) == PRICES


def test_a_workbook_with_a_merged_heading(tmp_path):
    book = openpyxl.Workbook()
    top = [["日行情"], ["日期", "价格", None, "成交量"], [None, "开盘", "收盘", "(万手)"]]
    for row in top + [[day, 1.5, price, 7] for day, price in zip(DAYS, PRICES, strict=True)][::-1]:
        book.active.append(row)
    book.active.merge_cells("B2:C2")
    book.save(path := tmp_path / "d.xlsx")
    assert [column.name for column in examine(path).columns] == ["日期", "开盘", "收盘", "成交量"]
    assert read(path, observation_columns=("收盘",)) == PRICES


def test_years_across_the_top(file):
    text = "指标,2023年,2022年,2021年,2020年\n产量,1005.75,1010,990.25,1200.5\n增速,1.5,2,3,4"
    assert read(file("d.csv", text, "gbk"), observation_columns=("产量",)) == PRICES


def test_another_column_shows_the_decimal_mark(file):
    text = 'date,price,volume\n2024-01-01,1.5,"1,234"\n2024-01-02,2.5,"2,345"'
    assert read(file("d.csv", text), observation_columns=("volume",)) == (1234, 2345)


def test_a_web_page_is_no_data(file):
    assert "cannot be read" in str(examine(file("d.xls", "<html><table><tr><td>1.5")).problem)


@pytest.mark.parametrize(
    "labels",
    [
        ["9 juin 2024", "5 juil 2024", "3 août 2024", "1 déc 2024"],
        ["Aug 2024", "Sep 2024", "Okt 2024", "Dez 2024"],
        ["S1-1004", "S2-1003", "S3-1002", "S4-1001"],
        [f"{day}:10:05:52" for day in ("04/Nov/2000", "03/Feb/2001", "05/May/2001", "04/Aug/2001")],
        ["12/30/68", "12/31/68", "1/1/69", "1/2/69"],
        [f"2024/1/5 {clock}" for clock in ("上午9:00", "上午11:00", "下午1:00", "下午2:00")],
        [f"1/5/2024 {clock}" for clock in ("9:00 a.m.", "11:00 a.m.", "1:00 p.m.", "2:00 p.m.")],
        [f"2024-11-03T01:{rest}" for rest in ("00:00-04:00", "30:00-04:00", "00:00-05:00", "30:00-05:00")],
    ],
    ids=lambda labels: labels[0],
)
def test_rows_that_are_in_order_stay_as_they_are(file, labels):
    assert read(file("d.csv", table(labels))) == PRICES


def test_a_countdown_is_not_turned_over(file):
    assert read(file("d.csv", table([30, 20, 10, 0], heading="time_left,Close"))) == PRICES


def test_other_dates_do_not_order_rows_that_have_a_time(file):
    rows = (f"{t},{1990 - t}-05-01,{price}" for t, price in enumerate(PRICES))
    assert read(file("d.csv", "\n".join(["t,born,value", *rows]))) == PRICES


@pytest.mark.parametrize("first", [1_700_000_000, 1_700_000_000_000, 2024013100])
def test_a_time_written_as_one_number_is_a_label(file, first):
    assert read(file("d.csv", table(range(first, first + 24, 6), heading="ts,Close"))) == PRICES


def test_an_opening_price_is_not_taken_for_the_observation(file):
    assert examine(file("d.csv", "t,o,c\n1,1.5,2\n2,2.5,3.5\n3,2,4"), model=LEVEL).question


def test_ticks_in_brackets_are_no_losses(file):
    reading = examine(file("d.txt", "value\n(1.5)\n(2.5)\n(0.5)"), model=LEVEL)
    assert reading.document.sequences[0].observations == (1.5, 2.5, 0.5)


def test_numbered_choices_are_no_losses(file):
    assert read(file("d.csv", "obs\n(1)\n(2)\n(1)")) == ("(1)", "(2)", "(1)")


def test_a_file_in_gbk_may_begin_with_a_sign(file):
    path = file("d.csv", "# 每日产量\n日期,产量\n2024-01-01,1.5\n2024-01-02,2.5\n", "gbk")
    assert examine(path).document.sequences[0].observations == (1.5, 2.5)


@pytest.mark.parametrize("top", ["", '"A title\non two lines"\n'])
@pytest.mark.parametrize(
    ("odd", "values"),
    [
        ("", []),
        ("# a comment", []),
        ("t,level", []),
        ('30000,"7.5"', [7.5]),
        ("30000, 7.5", [7.5]),
        ("30000", [None]),
    ],
)
def test_an_odd_line_far_down_a_long_file_is_read_as_it_is_near_the_top(file, top, odd, values):
    before, after = [f"{t},{t}.25" for t in range(15_000)], [f"{t},{t}.25" for t in range(30_001, 40_000)]
    lines = ["t,level", *before, odd, *after]
    corrections = Corrections(split="none", read_as="numbers")
    [sequence] = examine(file("d.csv", top + "\n".join(lines) + "\n"), corrections).document.sequences
    assert list(sequence) == [t + 0.25 for t in range(15_000)] + values + [
        t + 0.25 for t in range(30_001, 40_000)
    ]
    problem = examine(file("d.csv", "\n".join([*lines, "40000,1,2\n"])), corrections).problem
    assert f"line {len(lines) + 1} has 3 cells" in str(problem)
