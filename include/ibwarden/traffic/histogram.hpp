#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "ibwarden/text/fields.hpp"

namespace ibwarden::traffic {

// Durations, each kept to within 0.4%. A duration above 73 minutes counts as 73 minutes. It takes a
// fixed 36 KiB while it records, and once it is packed or read from JSON, 8 bytes for each
// different duration.
class Histogram {
 public:
  using Duration = std::chrono::nanoseconds;
  using Exact = std::chrono::duration<double, std::nano>;

  // Only the first call allocates.
  void record(Duration duration, std::uint64_t times = 1);
  void merge(const Histogram& other);
  void pack();

  std::uint64_t count() const { return count_; }
  // All of these are 0 if it is empty.
  Duration min() const { return Duration(min_); }
  Duration max() const { return Duration(max_); }
  Exact mean() const;
  Exact deviation() const;
  // The least duration that this part of the samples, from 0 to 1, does not exceed.
  Duration quantile(double part) const;

  friend void declare(text::Fields& fields, Histogram& histogram);

  bool operator==(const Histogram& other) const;

 private:
  void unpack();
  std::vector<std::uint64_t> entries() const;

  // One of these two is empty. An entry is a bucket's number and its count, in order of bucket.
  std::vector<std::uint64_t> buckets_;
  std::vector<std::uint64_t> entries_;
  std::uint64_t count_ = 0;
  std::uint64_t min_ = 0;
  std::uint64_t max_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
};

}  // namespace ibwarden::traffic
