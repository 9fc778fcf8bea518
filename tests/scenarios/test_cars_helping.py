import edgelark


def test_neighbours_save_the_tasks_that_no_roadside_unit_reaches():
    helped, alone = (
        edgelark.run("cars-helping", overrides={"duration": "10 s", "direct.range": reach})
        for reach in ("150 m", "1 m")
    )
    assert {"local", "roadside", "strong_east"} <= set(helped.tasks.target.str.split("-").str[0])
    assert helped.summary["deadline_miss_rate"] < alone.summary["deadline_miss_rate"] / 2
