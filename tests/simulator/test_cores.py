"""Core files: ours loads, a user's copy does too, and a wrong one is refused by key."""

from pathlib import Path

import pytest

import simulator.timing.cores
from common.errors import Error
from isa.timing_classes import TIMING_CLASSES, ClassEntry
from simulator.timing.cores import DEFAULT_CORE, cores_with, load_core

A53 = (Path(simulator.timing.cores.__file__).parent / "cortex-a53.toml").read_text()
# Complete files as a user of the first release has them. They must never be edited.
STORED = sorted(Path(__file__).with_name("stored_cores").glob("*.toml"))


def test_features():
    core = load_core(DEFAULT_CORE)
    assert core.name == "cortex-a53"
    assert {"base", "crc"} <= core.features
    assert "cortex-a53" in cores_with("base")
    assert "cortex-a53" not in cores_with("lse")


def test_only_a_core_with_sve_inherits_a_vector_length():
    lengths = {name: load_core(name).vector_bits for name in ("graviton3", "cortex-x1", "neoverse-n2", "graviton4")}
    assert lengths == {"graviton3": 256, "cortex-x1": 128, "neoverse-n2": 128, "graviton4": 128}


def test_traits_override_a_class_and_those_like_it():
    core = load_core(DEFAULT_CORE)
    scalar, vector = core.cost("fma", frozenset({"32"})), core.cost("fma", frozenset({"32", "q"}))
    assert (scalar.latency, scalar.uses) == (8, {"fp": 1})
    assert (vector.latency, vector.uses) == (8, {"fp0": 1, "fp1": 1})


def test_a_copy_saved_with_bom_and_crlf_is_the_same_core(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(A53, encoding="utf-8-sig", newline="\r\n")
    assert load_core(path) == load_core(DEFAULT_CORE)._replace(name="mine")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width = 2", "widht = 2", "widht: unknown key; did you mean 'width'"),
        ("width = 2", "", "width: missing"),
        ("width = 2", "width = 0", "width: must be from 1 to 16"),
        ("width = 2", "width = true", "width: must be a whole number"),
        ("width = 2", "width = ", "not valid TOML.*line"),
        ('"crc", ', '"sme", ', "features: unknown name 'sme'"),
        ('"crc", ', '"sve2", ', "features: 'sve2' needs 'sve'"),
        ('"crc", ', '"sve", "fp16", "bf16", ', "features: a core with 'sve' and 'bf16' has 'sve_bf16' too"),
        ('"crc", ', "1, ", "features: must be a list of strings"),
        ('mul = ["mul"]', "mul = []", "pipes.mul: must name at least one pipe"),
        ("counters = 4096", "counters = 4000", "branches.counters: must be a power of two"),
        ("kib = 1024", "kib = 1000", "caches.l2.kib: must make a power of two of sets"),
        ("nop = { latency = 1 }", "nop = 1", "classes.nop: must be a table"),
        ("nop = { latency = 1 }", "nop = {}", "classes.nop.latency: missing"),
        ("nop = { latency = 1 }", "nop = { latency = -1 }", "classes.nop.latency: must be from 0"),
        ("nop = { latency = 1 }", 'nop = { like = "nop" }', "classes.nop.like: 'nop' is not a class given earlier"),
        ("uses = { mul = 4 }", "uses = { mull = 4 }", "classes.mulh.uses.mull: unknown key"),
        ("when.shifted.", "when.shifty.", "classes.alu.when.shifty: unknown name 'shifty'"),
        ('slot = "alone"', 'slot = "last"', "classes.system.slot: unknown name 'last'"),
    ],
)
def test_a_wrong_file_is_refused_by_key(tmp_path, old, new, message):
    path = tmp_path / "mine.toml"
    path.write_text(A53.replace(old, new, 1))
    with pytest.raises(Error, match=f"mine.toml: error: {message}"):
        load_core(path)


def test_what_is_no_core_file_is_refused(tmp_path):
    (tmp_path / "wide.toml").write_text(A53, encoding="utf-16")
    (tmp_path / "huge.toml").write_text("#" * (2 << 20))
    for name, message in [
        ("cortex-a35", "did you mean 'cortex-a53'"),
        (tmp_path / "absent.toml", "No such file"),
        (tmp_path, "cannot read"),
        (tmp_path / "wide.toml", "must be UTF-8"),
        (tmp_path / "huge.toml", "at most 1,048,576 bytes"),
    ]:
        with pytest.raises(Error, match=message):
            load_core(name)


def derived(folder, text, name="mine.toml"):
    (folder / name).write_text(text)
    return load_core(folder / name)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_file_still_opens_when_classes_are_added(path, monkeypatch):
    before = load_core(path).classes
    monkeypatch.setitem(TIMING_CLASSES, "grandchild", ClassEntry("child", ""))
    monkeypatch.setitem(TIMING_CLASSES, "child", ClassEntry("fma", ""))
    assert load_core(path).classes == {**before, "child": before["fma"], "grandchild": before["fma"]}


def with_only(classes):
    """The text of the Cortex-A53's file, with these in place of its classes."""
    return f"{A53.partition('[classes]')[0]}[classes]\n{classes}"


def test_a_missing_class_takes_its_nearest_ancestors_figures(tmp_path):
    core = derived(tmp_path, with_only("alu.latency = 1\nfadd = { latency = 4, when.q.latency = 6 }"))
    assert core.classes.keys() == TIMING_CLASSES.keys()
    asked = [("logic", ()), ("fmul", ()), ("fma", ()), ("fma", ["q"])]
    assert [core.cost(name, frozenset(traits)).latency for name, traits in asked] == [1, 4, 4, 6]


def test_the_class_with_no_parent_must_be_given(tmp_path):
    with pytest.raises(Error, match=r"mine\.toml: error: classes\.alu: missing"):
        derived(tmp_path, with_only("fadd.latency = 4"))


def test_a_derived_core_keeps_what_it_does_not_state(tmp_path):
    base, core = load_core(DEFAULT_CORE), derived(tmp_path, 'extends = "cortex-a53"\ncaches.l2.kib = 512')
    halved = base.caches["l2"]._replace(sets=base.caches["l2"].sets // 2)
    assert core == base._replace(name="mine", validation=None, caches={**base.caches, "l2": halved})


def test_a_changed_class_reaches_those_like_it_and_its_pipes_are_replaced(tmp_path):
    core = derived(tmp_path, 'extends = "cortex-a53"\nclasses.mull.uses = { alu = 2 }')
    assert core.cost("mul", frozenset({"32"})).uses == {"alu": 2}


def test_a_base_is_found_beside_the_file_that_names_it(tmp_path):
    (tmp_path / "bases").mkdir()
    derived(tmp_path, 'extends = "cortex-a53"\nwidth = 1\nmidr = 7', "bases/narrow.toml")
    derived(tmp_path, 'extends = "narrow.toml"\nmidr = 8', "bases/renamed.toml")
    core = derived(tmp_path, 'extends = "bases/renamed.toml"')
    assert (core.width, core.midr) == (1, 8)


@pytest.mark.parametrize(
    ("mine", "other", "message"),
    [
        ('extends = "mine.toml"', "", "mine.toml: error: extends: 'mine.toml' makes a cycle"),
        ('extends = "other.toml"', 'extends = "./mine.toml"', "other.toml: error: extends: .* makes a cycle"),
        ('extends = "other.toml"\nwidth = 1', 'extends = "simple"\nwidth = 0', "other.toml: error: width: must be"),
        ('extends = "absent.toml"', "", "mine.toml: error: extends: there is no file .*absent.toml"),
        ('extends = "cortex-a35"', "", "mine.toml: error: extends: .* did you mean 'cortex-a53'"),
        ('extends = "\\u0000.toml"', "", "mine.toml: error: extends: there is no file"),
        ("extends = 53", "", "mine.toml: error: extends: must be a string"),
        ('extend = "simple"', "", "mine.toml: error: extend: unknown key; did you mean 'extends'"),
        ('extends = "simple"\nclasses.dvi.latency = 3', "", "classes.dvi: unknown key; did you mean 'div'"),
        ('extends = "simple"\nmidr = -1', "", "mine.toml: error: midr: must be from 0"),
    ],
)
def test_a_wrong_derivation_names_the_file_at_fault(tmp_path, mine, other, message):
    (tmp_path / "other.toml").write_text(other)
    with pytest.raises(Error, match=message):
        derived(tmp_path, mine)


def test_a_comment_may_hold_any_bytes_and_a_string_may_hold_a_hash(tmp_path):
    comment = b"#" + bytes(range(256)).replace(b"\n", b"").replace(b"\r", b"")
    lines = [
        comment,
        b'extends\t= "cortex-a53"' + comment,
        b"description = 'a # b'",
        b'source = """"#\n# c""""' + comment,
    ]
    (tmp_path / "mine.toml").write_bytes(b"\r\n".join(lines))
    expected = load_core(DEFAULT_CORE)._replace(name="mine", validation=None, description="a # b", source='"#\n# c"')
    assert load_core(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("description = \u201cmine\u201d", "line 2.*LEFT DOUBLE QUOTATION MARK"),
        ('description = "mine\u201d', "RIGHT DOUBLE QUOTATION MARK"),
        ("width = \u22122", "MINUS SIGN"),
        ("width =\u00a02", "NO-BREAK SPACE"),
        ('description = "caf\udce9"', "line 2, column 19: the byte 0xe9, which is not UTF-8"),
        ("caches.l2.kib = 1099511627776", "kib: must be from 1 to"),
        ("a." * 100_000 + "a = 1", "limit of 200 characters"),
        ("width = 0x" + "f" * 9000, "limit of 200 characters"),
        ("width = " + "[" * 9000, "nested too deeply"),
        (r'pipes.mul = ["\u001b[2J"]', "printable"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_wrong_text_is_refused_with_its_cause(line, message, tmp_path):
    (tmp_path / "mine.toml").write_bytes(f'extends = "cortex-a53"\n{line}'.encode(errors="surrogateescape"))
    with pytest.raises(Error, match=message):
        load_core(tmp_path / "mine.toml")


@pytest.mark.parametrize("group", ['integer = ["a", "b", "c", "m"]', 'memory = ["first", "second", "third"]'])
def test_a_derived_core_may_rename_the_pipes_that_no_class_names(tmp_path, group):
    (tmp_path / "mine.toml").write_text(f'extends = "neoverse-n1"\npipes.{group}')
    assert len(load_core(tmp_path / "mine.toml").pipes[group.split()[0]]) == group.count(",") + 1
