"""The order in which workers get their tasks."""

from ci_runner.pipeline.execution.schedule import Schedule
from ci_runner.pipeline.protocol import Entry, Target


def drain(schedule, cases):
    order = []
    while task := schedule.take("worker", memory=100):
        if task.entry is None:
            schedule.add(task.index, [Entry(name=f"{task.target.operator}{size}", memory=size) for size in cases])
        else:
            order.append(task.entry.name)
    return order


def test_under_a_budget_edited_operators_go_first_then_the_smallest_case_of_each_other():
    targets = [Target(operator=name, soc="ascend910b", urgent=name == "e") for name in "aeb"]
    order = drain(Schedule(targets, breadth_first=True), cases=(3, 1, 2))
    assert order[:5] == ["e1", "e2", "e3", "a1", "b1"]
    assert sorted(order[5:]) == ["a2", "a3", "b2", "b3"]


def test_workers_on_one_operator_build_different_variants_and_wait_for_memory():
    schedule = Schedule([Target(operator="a", soc="ascend910b")], breadth_first=False)
    schedule.take("first", memory=100)
    schedule.add(0, [Entry(name=name, variant=name[0], memory=60) for name in ("f1", "f2", "f3", "h1")])
    assert schedule.take("first", memory=100).entry.name == "f1"
    assert schedule.take("second", memory=40) is None
    assert schedule.take("second", memory=100).entry.name == "h1"


def test_the_variant_with_the_largest_case_is_begun_first():
    schedule = Schedule([Target(operator="a", soc="ascend910b")], breadth_first=False)
    schedule.take("worker", memory=100)
    schedule.add(0, [Entry(name=name, variant=name[0], memory=int(name[1])) for name in ("f1", "f2", "f3", "h2", "h9")])
    assert drain(schedule, ()) == ["h2", "h9", "f1", "f2", "f3"]
