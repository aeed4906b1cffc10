"""Folders with a file for each spectrum."""

import numpy as np
import pytest
from exports import answers, lines, numbers, written
from numpy.testing import assert_allclose, assert_array_equal

import eigencurve as ec

NM = 400 + 10 * np.arange(31)
SPECTRA = numbers(3, 31)


def folder_of(tmp_path, text, suffix=".txt"):
    for at, spectrum in enumerate(SPECTRA):
        written(tmp_path, text(spectrum), f"scans/s{at}{suffix}")
    return tmp_path / "scans"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Spectrometer export\nIntegration (ms): 40\n>>>>>Start<<<<<\n", ">>>>>End<<<<<\n"),
        ("Title\tleaf\nPoints\t31\nFirst\t400\n", "\nMax\t3\nOperator\tme\n"),
        ("".join(f"Setting {at}\t{at}\n" for at in range(99)) + "nm\tcounts\n", ""),
        ("# a leaf\n# nm\tcounts\n", "# done\n"),
    ],
)
def test_text_around_each_spectrum(tmp_path, before, after):
    curves = ec.read(folder_of(tmp_path, lambda y: before + lines(zip(NM, y), "\t") + after))
    assert_array_equal(curves.values, SPECTRA)
    assert_array_equal(curves.grid, NM)


def test_blocks_of_a_spectrum_are_not_averaged(tmp_path):
    def blocks(y):
        return "".join(f"##TITLE= {k}\n{lines(zip(NM, y * k))}##END=\n" for k in (1, 2))

    sample, lamp = answers(folder_of(tmp_path, blocks), "s0.txt: There are several tables")
    assert_array_equal(sample.values, SPECTRA)
    assert_array_equal(lamp.values, 2 * SPECTRA)


@pytest.mark.parametrize("suffix", [".Absorbance", ".001", ""])
def test_a_folder_of_any_extension(tmp_path, suffix):
    folder = folder_of(tmp_path, lambda y: lines(zip(NM, y)), suffix)
    written(folder, "What we did", "notes.txt")
    curves = ec.read(folder)
    assert_array_equal(curves.values, SPECTRA)
    assert "1 other file left out (.txt)" in curves.origin


def test_a_folders_files_with_several_values(tmp_path):
    folder = folder_of(tmp_path, lambda y: lines([["nm", "raw", "dark"], *zip(NM, y, -y)]))
    raw, dark = answers(folder, "Which column is the value")
    assert_array_equal(raw.values, SPECTRA)
    assert_array_equal(dark.values, -SPECTRA)


def test_one_spectrum_on_a_shifted_grid_is_interpolated(tmp_path):
    grid, heights = np.arange(200.0), np.array([1.0, 4, 2, 7, 5, 3])
    for at, height in enumerate(heights):
        own = grid - 0.01 * (at == 2)
        written(tmp_path, lines(list(zip(own, height * np.sin(own / 30)))), f"scans/s{at}.txt")
    model = ec.fit(ec.read(tmp_path / "scans"))
    assert_allclose(model.mean, heights.mean() * np.sin(model.grid / 30), atol=0.01)
