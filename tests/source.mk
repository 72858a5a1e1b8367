# tests/kernels/test_source.py runs this program on real kernels.
test-kernels: $(BUILD)/tests/unit/test_dwarf
