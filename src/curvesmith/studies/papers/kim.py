"""Kim et al.'s Tables 3 to 12."""

from dataclasses import replace

from curvesmith.measure.subjects import Subject
from curvesmith.studies.papers.tables import Column, Lab, Paper, Row, Table, core, quoted, unit

# Each field's curve has f3 = f2 = 0, as the paper's formulae need.
_CURVES = {89: "g89-a", 113: "g113-b"}
_DIGITS = {89: 16, 113: 32}
_WIDER_DIGIT = 32  # It would explain the paper's projective figures over GF(2^89).

_TABLE_3 = {
    ("eea", 1): (1754, 89.2),
    ("eea", 4): (4161, 51.8),
    ("maia", 1): (1421, 96.8),
    ("maia", 4): (3886, 97.2),
}
# By field and unrolling: slices, MHz, cycles and µs (Table 4); mW/MHz and nJ (Table 10).
_INVERTERS = {
    (89, 1): (303, 116.4, 178, 1.53, 0.055, 9.790),
    (89, 2): (547, 65.0, 120, 1.85, 0.052, 6.240),
    (89, 3): (679, 100.0, 103, 1.03, 0.064, 6.592),
    (89, 4): (733, 97.6, 97, 0.99, 0.129, 12.513),
    (113, 1): (387, 95.1, 226, 2.38, 0.063, 14.238),
    (113, 2): (481, 75.3, 152, 2.02, 0.064, 9.728),
    (113, 3): (856, None, 131, 1.58, 0.086, 11.266),
    (113, 4): (954, 82.1, 123, 1.50, 0.082, 10.086),
}
# By field and digit: the same figures, of Tables 5 and 9.
_MULTIPLIERS = {
    (89, 1): (145, 97.5, 89, 0.913, 0.134, 11.909),
    (89, 4): (239, 106.8, 23, 0.215, 0.042, 0.962),
    (89, 8): (414, 110.1, 12, 0.109, 0.064, 0.766),
    (89, 16): (645, 87.4, 6, 0.069, 0.129, 0.772),
    (89, 32): (1189, 71.6, 3, 0.042, 0.322, 0.966),
    (89, 45): (1616, 63.7, 2, 0.031, 1.21, 2.420),
    (89, 89): (3205, 52.2, 1, 0.019, 1.087, 1.087),
    (113, 1): (294, 84.8, 113, 1.345, 0.17, 19.211),
    (113, 4): (366, 106.6, 29, 0.282, 0.032, 0.917),
    (113, 8): (614, 93.2, 15, 0.172, 0.068, 1.026),
    (113, 16): (931, 86.4, 8, 0.104, 0.173, 1.383),
    (113, 32): (1931, 85.3, 4, 0.059, 0.454, 1.816),
    (113, 38): (2288, 83.3, 3, 0.048, None, None),
    (113, 57): (3195, 68.2, 2, 0.044, 2.302, 4.604),
    (113, 113): (7278, 63.1, 1, 0.032, 1.976, 1.976),
}
# By field, method and type: slices, MHz, ms, and area times time over the least.
_COPROCESSORS = {
    "affine": {
        (89, "binary", 1): (9950, 62.90, 0.436, 2.530),
        (89, "binary", 2): (7096, 50.08, 0.791, 3.277),
        (89, "binary", 3): (4995, 50.54, 1.020, 2.973),
        (113, "binary", 1): (11_361, 59.07, 0.722, 4.786),
        (113, "binary", 2): (8934, 42.43, 1.459, 7.605),
        (113, "binary", 3): (6436, 43.47, 1.767, 6.638),
        (89, "comb", 2): (7255, 45.98, 0.290, 1.226),
        (89, "comb", 3): (5328, 55.53, 0.322, 1.000),
        (113, "comb", 2): (8998, 45.83, 0.458, 2.407),
        (113, "comb", 3): (6753, 55.49, 0.482, 1.898),
    },
    "projective": {
        (89, "binary", 1): (12_133, 36.51, 0.531, 4.285),
        (89, "binary", 2): (8693, 27.07, 0.986, 5.699),
        (89, "binary", 3): (5605, 48.10, 0.684, 2.549),
        (113, "binary", 1): (15_850, 31.55, 0.924, 9.735),
        (113, "binary", 2): (11_251, 25.74, 1.568, 11.728),
        (113, "binary", 3): (7105, 42.77, 1.128, 5.329),
        (89, "comb", 2): (9454, 33.50, 0.282, 1.772),
        (89, "comb", 3): (6421, 50.55, 0.234, 1.000),
        (113, "comb", 2): (11_872, 27.32, 0.522, 4.121),
        (113, "comb", 3): (7821, 46.98, 0.369, 1.917),
    },
}
# For types 1 to 3: mW/MHz, cycles and µJ.
_TABLE_11 = {
    ("affine", 89): ((0.751, 27_410, 20.5), (0.545, 39_630, 21.6), (0.396, 51_550, 20.4)),
    ("affine", 113): ((0.867, 42_640, 36.9), (0.631, 61_890, 39.0), (0.485, 76_830, 37.2)),
    ("projective", 89): ((2.415, 19_390, 46.8), (1.857, 26_690, 49.5), (1.970, 32_900, 64.8)),
    ("projective", 113): ((3.195, 29_140, 93.1), (2.332, 40_350, 94.0), (2.352, 48_240, 113.4)),
}
# For types 1 to 3: multipliers, inverters and registers.
_TABLE_6 = {
    "affine": ((3, 2, 13), (2, 1, 10), (2, 1, 14)),
    "projective": ((3, 2, 25), (2, 1, 20), (2, 1, 25)),
}
# Slices, MHz, ms, and area times time over that of projective type 3 on GF(2^89).
_TABLE_12 = {
    "Clancy, 166 bits, smaller": (22_000, None, 10.0, 57.39),
    "Clancy, 166 bits, larger": (60_000, None, 9.0, 140.85),
    "Elias, 226 bits, smaller": (21_550, 45.6, 7.39, 41.54),
    "Elias, 226 bits, larger": (25_271, 45.3, 2.03, 13.38),
    "Orlando and Paar, elliptic, 167 bits": (1501, 76.7, 0.210, None),
    "Gura et al., elliptic, 163 bits": (11_845, 66.4, 0.143, 0.44),
}

_SLICES, _CLOCK = Column("Slices (ours: LUTs)", False), Column("MHz (ours: ECP5)", False)
_POWER, _CYCLES = Column("mW/MHz", False, is_drawn=True), Column("Cycles", is_drawn=True)
_HALF_LUTS = "Half the LUTs is the fewest slices that could hold them, so it flatters our area."
_TIME = Column("ms at the paper's clock rate", assumes_clock=True)
_PRODUCT = Column("Area × time", False, assumes_clock=True)
_TWO_LUTS = "A Virtex-II slice holds two LUTs, so a ratio of 2 is the same area at best."
_CONSTANT = "Our inverter always takes its worst case of 2m steps; the paper gives a mean."
_TOO_FAST = (
    "With the paper's digit and formulae we lose on binary types 1 and 2 over GF(2^89). "
    "Erratum: by its own counts, at 6 cycles a product, type 1 needs at least 33,108 cycles, and "
    "it gives 19,390. Its 26,690 for type 2 is doubtful: that needs the products which a base with "
    "Z = 1 saves, and no idle cycle. A 32-bit digit would explain both; that it had one is our "
    "guess."
)


def _algorithms(lab: Lab) -> Table:
    rows = []
    for (algorithm, unroll), paper in _TABLE_3.items():
        subject = unit("inverter", bits=113, inverter=algorithm, unroll=unroll)
        ours = lab.fpga(subject, "xc2v"), lab.routed(subject)
        rows.append(Row(f"{algorithm.upper()}, unrolled {unroll}", paper, ours))
    note = "The field is illegible in the copy of the paper that we read. Ours is GF(2^113)."
    return Table(3, "Euclid against almost-inverse", [Column("LUTs", False), _CLOCK], rows, [note])


def _units(lab: Lab, inverters: bool) -> list[Table]:
    name, setting, op = (
        ("inverter", "unroll", "divide") if inverters else ("lsd-multiplier", "digit", "multiply")
    )
    sizes, powers = [], []
    for (bits, value), paper in (_INVERTERS if inverters else _MULTIPLIERS).items():
        subject, label = (
            unit(name, bits=bits, **{setting: value}),
            f"GF(2^{bits}), {setting} {value}",
        )
        cycles, rate = lab.count(subject, f"cycles.{op}"), lab.routed(subject)
        sizes.append(
            Row(label, paper[:4], (lab.fpga(subject, "xc2v"), rate, cycles, cycles / rate))
        )
        if paper[4]:
            power = lab.asic(subject, "power_uw_per_mhz") / 1000
            powers.append(
                Row(label, (paper[4], paper[2], paper[5]), (power, cycles, power * cycles))
            )
    size_columns = [_SLICES, replace(_CLOCK, is_drawn=True), _CYCLES]
    size_columns += [Column("µs (ours: ECP5)", False, is_drawn=True)]
    power_columns = [_POWER, Column("Cycles"), Column("nJ", False, is_drawn=True)]
    unit_note = "Erratum: the paper heads its energies mJ/MHz; as mW/MHz times cycles, they are nJ."
    if not inverters:
        return [
            Table(5, "Multipliers", size_columns, sizes, [_TWO_LUTS]),
            Table(9, "Power of the multipliers", power_columns, powers, [unit_note]),
        ]
    erratum = "Erratum: the text gives 79 cycles for GF(2^89) unrolled 4 times; 97 fits the time."
    return [
        Table(4, "Inverters", size_columns, sizes, [_TWO_LUTS, _CONSTANT, erratum]),
        Table(10, "Power of the inverters", power_columns, powers, [_CONSTANT, unit_note]),
    ]


def _coprocessor(
    coordinates: str, bits: int, method: str, kind: int, best: bool = False
) -> Subject:
    own: dict[str, object] = {"digit": _DIGITS[bits]}
    own |= {"formulas": "paper", "unroll": 4} if coordinates == "projective" else {}
    settings = {"coordinates": coordinates, "type": kind, "method": method}
    return core("genus2", _CURVES[bits], **settings, **({} if best else own))


def _with_wider_digit(kind: int) -> Subject:
    subject = _coprocessor("projective", 89, "binary", kind)
    return replace(subject, settings=subject.settings | {"digit": _WIDER_DIGIT})


def _architectures(lab: Lab) -> Table:
    names = ("multipliers", "inverters", "registers")
    rows = []
    for coordinates, papers in _TABLE_6.items():
        for kind, paper in enumerate(papers, 1):
            subject = _coprocessor(coordinates, 89, "binary", kind)
            ours = [lab.count(subject, f"facts.{name}") for name in names]
            rows.append(Row(f"{coordinates}, type {kind}", paper, ours))
    notes = [
        "The paper's type 1 has two independent units, an adder and a doubler. Ours gives each "
        "its multipliers, but has one sequencer and one register file, and one schedule for both.",
        "Our registers also hold the operands, the results and the complete law's state.",
    ]
    return Table(6, "Architectures", [Column(name.capitalize()) for name in names], rows, notes)


def _performance(lab: Lab, number: int, coordinates: str) -> Table:
    papers = _COPROCESSORS[coordinates]
    least = papers[89, "comb", 3]
    least_product = least[0] * least[2]

    def row(lead: str, key: tuple[int, str, int], subject: Subject) -> Row:
        luts, time = lab.fpga(subject, "xc2v"), lab.count(subject) / papers[key][1] / 1000
        ours = luts, lab.routed(subject), time, luts / 2 * time / least_product
        return Row(f"{lead}GF(2^{key[0]}), {key[1]}, type {key[2]}", papers[key], ours)

    rows = [row("", key, _coprocessor(coordinates, *key)) for key in papers]
    for kind in (1, 2, 3) if coordinates == "projective" else ():
        rows.append(row(f"Digit {_WIDER_DIGIT}: ", (89, "binary", kind), _with_wider_digit(kind)))
    for key in (key for key in papers if key[2] == 3):
        rows.append(row("Our best: ", key, _coprocessor(coordinates, *key, best=True)))
    columns = [_SLICES, _CLOCK, replace(_TIME, is_drawn=True), _PRODUCT]
    notes = [
        _TWO_LUTS,
        f"Both products are over that of the paper's comb of type 3 on GF(2^89). {_HALF_LUTS}",
        "The paper names no curve. We take g89-a and g113-b, its digits of 16 and 32 bits, its "
        "inverter, unrolled four times, and its projective formulae; it prints no affine ones. "
        "Our best has our digit and formulae.",
        "Our cycles include the input check and the conversion to affine, but not a comb's table.",
    ]
    notes += [_TOO_FAST] * (coordinates == "projective")
    return Table(number, f"Coprocessors in {coordinates} coordinates", columns, rows, notes)


def _power(lab: Lab) -> Table:
    rows = []
    for (coordinates, bits), papers in _TABLE_11.items():
        cores = [("", kind, _coprocessor(coordinates, bits, "binary", kind)) for kind in (1, 2, 3)]
        if (coordinates, bits) == ("projective", 89):
            cores += [(f"Digit {_WIDER_DIGIT}: ", n, _with_wider_digit(n)) for n in (1, 2, 3)]
        cores.append(("Our best: ", 3, _coprocessor(coordinates, bits, "binary", 3, best=True)))
        for lead, kind, subject in cores:
            power, cycles = lab.asic(subject, "power_uw_per_mhz") / 1000, lab.count(subject)
            label = f"{lead}GF(2^{bits}), {coordinates}, type {kind}"
            rows.append(Row(label, papers[kind - 1], (power, cycles, power * cycles / 1000)))
    columns = [_POWER, _CYCLES, Column("µJ", False, is_drawn=True)]
    note = "Two more columns are left out: their headings are illegible in the copy that we read."
    return Table(11, "Power of the coprocessors", columns, rows, [note, _TOO_FAST])


def _comparison(lab: Lab) -> Table:
    least = _COPROCESSORS["projective"][89, "binary", 3]
    least_product = least[0] * least[2]

    def row(label: str, paper: tuple[float, ...], subject: Subject) -> Row:
        slices, ms = lab.fpga(subject, "xc2v") / 2, lab.count(subject) / paper[1] / 1000
        theirs = (*paper[:3], round(paper[0] * paper[2] / least_product, 2))
        return Row(label, theirs, (slices, lab.routed(subject), ms, slices * ms / least_product))

    rows = [quoted(label, figures) for label, figures in _TABLE_12.items()]
    for coordinates, papers in _COPROCESSORS.items():
        for (bits, method, kind), paper in papers.items():
            label = f"{2 * bits} bits, {coordinates}, type {kind}"
            if method == "binary":
                rows.append(row(label, paper, _coprocessor(coordinates, bits, method, kind)))
            if (coordinates, method, kind) == ("projective", "binary", 3):
                best = _coprocessor(coordinates, bits, method, kind, best=True)
                rows.append(row(f"Our best: {label}", paper, best))
    columns = [Column("Slices (ours: half the LUTs)", False), _CLOCK]
    columns += [_TIME, _PRODUCT]
    return Table(12, "Hyperelliptic and elliptic coprocessors", columns, rows, [_HALF_LUTS])


def _tables(lab: Lab) -> list[Table]:
    tables = [_algorithms(lab), *_units(lab, inverters=True), *_units(lab, inverters=False)]
    tables += [_performance(lab, 7, "affine"), _performance(lab, 8, "projective"), _power(lab)]
    tables += [_architectures(lab), _comparison(lab)]
    return sorted(tables, key=lambda table: table.number)


PAPER = Paper(
    "Kim et al., genus-2 hyperelliptic coprocessors, ETRI Journal 30(3), 2008",
    "a Virtex-II with Xilinx's tools, and a 0.25 µm process at 2.5 V",
    _tables,
)
