import gc

from support.build import alone, tasks

import edgelark


def test_a_city_collects_rarely_and_leaves_the_callers_setting_as_it_was():
    seen, before = [], gc.get_threshold()

    def look(env, view):
        seen.append(gc.get_threshold()[0])
        yield env.timeout(1)

    edgelark.run(alone(tasks(), count=3000) | {"processes": [look]})
    assert seen[0] > before[0]
    assert gc.get_threshold() == before
