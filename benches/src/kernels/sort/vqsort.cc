// Highway's vqsort, callable from Rust.

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

template <typename T>
static void sort(T* keys, size_t count) {
  static const hwy::Sorter sorter;
  sorter(keys, count, hwy::SortAscending());
}

extern "C" {
void vqsort_i32(int32_t* keys, size_t count) { sort(keys, count); }
void vqsort_i64(int64_t* keys, size_t count) { sort(keys, count); }
void vqsort_f64(double* keys, size_t count) { sort(keys, count); }
void vqsort_pairs(hwy::K64V64* keys, size_t count) { sort(keys, count); }
// A better target has a lower bit.
void vqsort_stop_at_avx2() { hwy::DisableTargets(HWY_AVX2 - 1); }
}
