"""What saves leave in a folder, and which values come back from it."""

import os
import re
import tempfile
import time

import tensorflow as tf
from support.graphs import attempt

Manager = tf.train.CheckpointManager


def fresh():
    return tf.train.Checkpoint(gain=tf.Variable(1.5))


def show(folder, manager):
    with open(f"{folder}/checkpoint") as file:
        state = re.sub(r"\d{9,}\.?\d*", "TIME", file.read()).split()
    print(sorted(os.listdir(folder)), manager.checkpoints, manager.latest_checkpoint, *state)


def spares_what_it_did_not_save():
    state = fresh()
    state.save("a/best")
    manager = Manager(state, "a", 1)
    show("a", manager)
    manager.save(), manager.save()
    show("a", manager)


def takes_over_from_an_earlier_manager():
    for name, most in (("ckpt", 3), ("other", 2), ("ckpt", None), ("ckpt", 1)):
        manager = Manager(fresh(), "b", most, checkpoint_name=name)
        print(manager.restore_or_initialize(), manager.save(), manager.save(tf.constant(7)))
        show("b", manager)
    fresh().save("b/best")
    manager = Manager(fresh(), "b", 1)
    manager.save()
    show("b", manager)


def reads_the_times_and_removes_every_shard():
    os.mkdir("c")
    lines = ['model_checkpoint_path: "new"', "last_preserved_timestamp: 1500000000"]
    for name, saved_at in (("old", 1400000000), ("new", 1600000000)):
        lines += [f'all_model_checkpoint_paths: "{name}"', f"all_model_checkpoint_timestamps: {saved_at}"]
        for ending in (".index", ".data-00000-of-00002", ".data-00001-of-00002", ".notes"):
            open(f"c/{name}{ending}", "w").close()
    with open("c/checkpoint", "w") as file:
        file.write("\n".join(lines))
    manager = Manager(fresh(), "c", 1)
    manager.save()
    show("c", manager)
    os.rename("c/checkpoint", "c/list")
    print(tf.train.latest_checkpoint("c"), tf.train.latest_checkpoint("c", "list"))
    for text in ("", "model_checkpoint_path: {"):
        with open("c/checkpoint", "w") as file:
            file.write(text)
        print(attempt(lambda: tf.train.latest_checkpoint("c")))


def keeps_one_for_each_hour():
    clock, real_time = [time.time()], time.time
    time.time = lambda: clock[0]
    for _ in range(2):
        manager = Manager(fresh(), "d", 1, 1)
        manager.restore_or_initialize()
        for _ in range(5):
            clock[0] += 1500
            manager.save()
        show("d", manager)
    time.time = real_time


def saves_at_intervals():
    for _ in range(2):
        step = tf.Variable(0)
        options = {"step_counter": step, "checkpoint_interval": 3, "init_fn": lambda: print("initialised")}
        manager = Manager(tf.train.Checkpoint(step=step), "e", 2, **options)
        print(manager.restore_or_initialize(), manager.checkpoint_interval)
        for _ in range(5):
            print(manager.save(step), end=" ")
            step.assign_add(1)
        print(manager.save(check_interval=False), manager.save(check_interval=False), manager.sync())
    print(attempt(lambda: Manager(fresh(), "e", 1, checkpoint_interval=1)), attempt(lambda: Manager(fresh(), "e", 0)))


def holding(**members):
    module = tf.Module()
    for name, member in members.items():
        setattr(module, name, member)
    return module


def restores_what_is_put_into_a_list_or_dict_later():
    saved = holding(items=[tf.Variable(1.0), holding(inner=tf.Variable(2.0))], named={"a": [tf.Variable(3.0)]})
    path = tf.train.Checkpoint(saved).write("f/late")
    module = holding(items=[], named={})
    status = tf.train.Checkpoint(module).read(path)
    module.items.append(tf.Variable(0.0))
    print(float(module.items[0]))
    module.items.extend([holding(inner=tf.Variable(0.0))])
    print(float(tf.function(lambda: module.items[1].inner * 2)()))
    module.named["a"] = []
    module.named["a"].append(tf.Variable(0.0))
    module.named["a"][0].assign_add(1.0)
    status.assert_consumed()
    print(float(module.named["a"][0]))
    print(attempt(lambda: tf.train.Checkpoint(holding(numbered={1: tf.Variable(1.0)})).write("f/numbered")))
    print(tf.train.Checkpoint(holding(numbered={1: "one"})).write("f/numbered"))


def saves_python_values_as_they_are_now():
    factor = [2.0]
    inner = tf.function(lambda x: x * factor[0])
    module = holding(
        free=tf.function(lambda x, more=0: inner(x) + more),
        fixed=tf.function(lambda x: x + factor[0], input_signature=[tf.TensorSpec([])]),
    )
    one = tf.constant(1.0)
    module.free(one), module.free(one, 1), module.fixed(one)
    factor[0] = 5.0
    tf.saved_model.save(module, "g")
    loaded = tf.saved_model.load("g")
    for each in (module, loaded):
        print(float(each.free(one)), float(each.free(one, 1)), float(each.fixed(one)))
    print(float(loaded.signatures["serving_default"](one)["output_0"]), module.free.experimental_get_tracing_count())


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    spares_what_it_did_not_save()
    takes_over_from_an_earlier_manager()
    reads_the_times_and_removes_every_shard()
    keeps_one_for_each_hour()
    saves_at_intervals()
    restores_what_is_put_into_a_list_or_dict_later()
    saves_python_values_as_they_are_now()
