"""The system registers that a program can name. A register's number is its op0:op1:CRn:CRm:op2, less op0's top bit."""

import re

ZVA_BYTES = 64  # The bytes that dc zva clears.

_GENERIC = re.compile(r"s([23])_([0-7])_c(1[0-5]|[0-9])_c(1[0-5]|[0-9])_([0-7])")
_EL0 = 3  # The op1 of every register that EL0 may be given.


def _pack(op0: int, op1: int, crn: int, crm: int, op2: int) -> int:
    return (op0 & 1) << 14 | op1 << 11 | crn << 7 | crm << 3 | op2


def _unpack(number: int) -> tuple[int, int, int, int, int]:
    return 2 | number >> 14, number >> 11 & 7, number >> 7 & 15, number >> 3 & 15, number & 7


# From op0, op1, CRn and CRm to the names in order of op2, with - for a gap.
_GROUPS = {
    (3, 0, 0, 0): "midr_el1 - - - - mpidr_el1 revidr_el1",
    (3, 0, 0, 4): "id_aa64pfr0_el1 id_aa64pfr1_el1 - - id_aa64zfr0_el1",
    (3, 0, 0, 5): "id_aa64dfr0_el1 id_aa64dfr1_el1 - - id_aa64afr0_el1 id_aa64afr1_el1",
    (3, 0, 0, 6): "id_aa64isar0_el1 id_aa64isar1_el1 id_aa64isar2_el1",
    (3, 0, 0, 7): "id_aa64mmfr0_el1 id_aa64mmfr1_el1 id_aa64mmfr2_el1",
    (3, 3, 0, 0): "- ctr_el0 - - - - - dczid_el0",
    (3, 3, 2, 4): "rndr rndrrs",
    (3, 3, 4, 2): "nzcv daif - - - dit ssbs",
    (3, 3, 4, 4): "fpcr fpsr",
    (3, 3, 9, 12): "pmcr_el0 pmcntenset_el0 pmcntenclr_el0 pmovsclr_el0 pmswinc_el0 pmselr_el0 pmceid0_el0 pmceid1_el0",
    (3, 3, 9, 13): "pmccntr_el0 pmxevtyper_el0 pmxevcntr_el0",
    (3, 3, 9, 14): "pmuserenr_el0 - - pmovsset_el0",
    (3, 3, 13, 0): "- - tpidr_el0 tpidrro_el0",
    (3, 3, 14, 0): "cntfrq_el0 cntpct_el0 cntvct_el0",
    (3, 3, 14, 2): "cntp_tval_el0 cntp_ctl_el0 cntp_cval_el0",
    (3, 3, 14, 3): "cntv_tval_el0 cntv_ctl_el0 cntv_cval_el0",
    (3, 3, 14, 15): "- - - - - - - pmccfiltr_el0",
}
_NAMES = {
    _pack(*group, op2): name
    for group, names in _GROUPS.items()
    for op2, name in enumerate(names.split())
    if name != "-"
}
_NAMES |= {_pack(3, 3, 14, 8, 0) + counter: f"pmevcntr{counter}_el0" for counter in range(31)}
_NAMES |= {_pack(3, 3, 14, 12, 0) + counter: f"pmevtyper{counter}_el0" for counter in range(31)}
NUMBERS = {name: number for number, name in _NAMES.items()}


def number_of(name: str) -> int | None:
    """Takes `tpidr_el0` and `s3_3_c13_c0_2` alike."""
    generic = _GENERIC.fullmatch(name)
    return _pack(*map(int, generic.groups())) if generic else NUMBERS.get(name)


def name_of(number: int) -> str:
    return _NAMES.get(number) or "s{}_{}_c{}_c{}_{}".format(*_unpack(number))


def is_identification(number: int) -> bool:
    """Whether this is one of EL1's ID registers, whose reads Linux emulates for programs."""
    *space, crm, _ = _unpack(number)
    return space == [3, 0, 0] and (4 <= crm <= 7 or number in _NAMES)


def is_user_level(number: int) -> bool:
    return _unpack(number)[:2] == (3, _EL0)
