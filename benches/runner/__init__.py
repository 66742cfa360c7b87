"""The parts of the benchmark run, their saved results, and the pages that are written from those."""
