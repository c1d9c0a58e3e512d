"""A new model starts when its notation's books start."""

import pytest

TIMES = [("CS188", 0), ("Russell and Norvig", 0), ("Rabiner; Li Hang", 1)]


def new_model(lab, **choices):
    lab.menu("File", "New", "Model")
    lab.dialog().activateWindow()
    lab.settle()
    for name, choice in choices.items():
        field = lab.dialog().fields[name]
        lab.choose(field, field.itemText(choice) if isinstance(choice, int) else choice)
    lab.accept_dialog()


@pytest.mark.parametrize(("notation", "time"), TIMES)
def test_every_family_starts_when_the_chosen_notation_does(lab, notation, time):
    for family in range(4):
        new_model(lab, Notation=notation, Emissions=family)
        assert lab.model.initial_time == lab.editor.timing.value == time


@pytest.mark.parametrize(("notation", "time"), TIMES)
def test_a_new_model_and_a_new_grid_follow_the_notation_on_show(lab, notation, time):
    lab.menu("View", "Notation", notation)
    new_model(lab)
    assert lab.model.initial_time == time
    lab.menu("File", "New", "Robot World")
    lab.dialog().fields["Rows"].setValue(3)
    lab.accept_dialog()
    assert lab.model.initial_time == time


def test_the_prior_moves_once_before_the_first_observation(lab):
    new_model(lab, Notation="CS188")
    tables = {"initial": [".8 .2"], "transition": [".6 .4", ".1 .9"], "emission": [".8 .2", ".3 .7"]}
    for part, rows in tables.items():
        for row, text in enumerate(rows):
            lab.set_cell(part, row, 0, text)
    lab.fill(lab.editor.observations.box, "v1")
    assert lab.column(lab.tab.forward, 1) == ["0.727", "0.273"]  # CS188's 8/11 and 3/11.


def test_an_exercise_with_two_sensors_is_typed_in_one_go_with_no_false_alarm(lab):
    lab.menu("File", "New", "Model")
    lab.dialog().activateWindow()
    lab.settle()
    lab.type("rain sun")
    lab.dialog().fields["Symbols"].setText("wet dry")
    lab.click(lab.dialog().fields[""])
    lab.type("cold warm")
    lab.press("Return")
    lab.come_back()
    assert [each.symbols for each in lab.model.emission.parts] == [("wet", "dry"), ("cold", "warm")]

    notices = [lab.window.tab_area.overlay.notice, *(each.notice for each in lab.editor.sections.values())]
    page = ".8 .2   .6 .4 .1 .9   .9 .1 .2 .8   .7 .3 .4 .6   wet cold dry warm"
    for text in page.split():
        lab.type(text)
        lab.press("Tab")
        assert not any(each.isVisible() for each in notices), text
    assert lab.model.tables["emission.sensor1"].row(1).tolist() == [0.2, 0.8]
    assert lab.model.tables["emission.sensor2"].row(1).tolist() == [0.4, 0.6]
    assert lab.session.sequence.observations == (("wet", "cold"), ("dry", "warm"))
    assert lab.session.sequence.states is None


@pytest.mark.parametrize("keys", [["Return"], ["Tab", "Tab"], ["Tab", "Esc"], ["Tab", "7", "Return"]])
def test_a_row_that_is_left_with_a_wrong_sum_is_reported(lab, keys):
    new_model(lab)
    lab.click_cell("initial", 0, 0)
    lab.type(".8")
    lab.press(*keys)
    assert (
        lab.editor.sections["initial"].notice.isVisible() and lab.window.tab_area.overlay.notice.isVisible()
    )


def test_a_sensor_that_has_just_been_added_is_the_one_on_show(lab):
    for name in ("sensor2", "sensor3"):
        lab.menu("Edit", "Model", "Add Sensor")
        assert lab.editor.sections["emission"].model.sheet.part == f"emission.{name}"


@pytest.mark.parametrize(
    ("typed", "row"),
    [
        ("0.25 0.5", [0.25, 0.5, 0.125, 0.125]),
        ("0.5 0.25", [0.5, 0.25, 0.125, 0.125]),
        ("0.4 0.1 0.3", [0.4, 0.1, 0.3, 0.2]),
    ],
)
def test_a_typed_cell_is_kept_even_if_it_did_not_change_or_the_row_was_right_on_the_way(lab, typed, row):
    lab.menu("File", "New", "Model")
    lab.dialog().fields["States"].setText("4")
    lab.accept_dialog()
    for number, text in enumerate(typed.split()):
        lab.press(*["Tab"] * bool(number))
        lab.type(text)
    lab.press("Return")
    before = lab.model.initial
    lab.click(lab.editor.sections["initial"].notice.buttons[0])
    assert lab.model.initial.row(0).tolist() == row
    lab.press("Ctrl+Z")
    assert lab.model.initial == before


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        (".8 .2|.6 .4|.1 .9|.9 .1|.3 .7", "Return"),
        (".8 .2|.6 .4|.1 .9|.9 .1|.3 .7", "Tab"),
        (".8|.2|.6|.1|.4|.9|.9|.3|.1|.7", "Return"),
    ],
)
@pytest.mark.parametrize("observed", [False, True])
def test_typing_goes_on_from_table_to_table_by_rows_or_down_the_columns(lab, lines, key, observed):
    new_model(lab)
    if observed:
        lab.fill(lab.editor.observations.box, "v1 v2")
        lab.click_cell("initial", 0, 0)
    for line in lines.split("|"):
        lab.type(line)
        lab.press(key)
    tables = [table.dense().tolist() for table in lab.model.tables.values()]
    assert tables == [[[0.8, 0.2]], [[0.6, 0.4], [0.1, 0.9]], [[0.9, 0.1], [0.3, 0.7]]]
    if observed and key == "Return":
        lab.press("Home", "Right")
        assert lab.cursor.tick == 1
    else:
        assert lab.focus() is lab.editor.observations.box
