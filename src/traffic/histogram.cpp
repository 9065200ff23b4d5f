#include "ibwarden/traffic/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace ibwarden::traffic {
namespace {

// Each power of two is cut into 2^7 buckets, and values below 2^8 have one each.
constexpr unsigned kPrecision = 7;
constexpr std::uint64_t kLongestSample = (std::uint64_t{1} << 42) - 1;

constexpr unsigned bits_dropped(std::uint64_t value) {
  return std::max<unsigned>(std::bit_width(value), kPrecision + 1) - (kPrecision + 1);
}

constexpr std::size_t bucket_of(std::uint64_t value) {
  const unsigned dropped = bits_dropped(value);
  return (std::size_t{dropped} << kPrecision) + (value >> dropped);
}

constexpr std::uint64_t middle_of(std::size_t bucket) {
  const std::size_t dropped = std::max<std::size_t>(bucket >> kPrecision, 1) - 1;
  return ((bucket - (dropped << kPrecision)) << dropped) + (std::uint64_t{1} << dropped) / 2;
}

constexpr std::size_t kBuckets = bucket_of(kLongestSample) + 1;

// The buckets that are not empty, each as its middle and its count.
struct BucketsForm {
  using Entry = std::pair<std::uint64_t, std::uint64_t>;
  static constexpr text::List kEntries{0, kBuckets,
                                       text::Pair{{0, kLongestSample}, {1, kLongestSample}}};

  text::Json write(const std::vector<std::uint64_t>& buckets) const {
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      if (buckets[i] != 0) entries.emplace_back(middle_of(i), buckets[i]);
    }
    return text::encode(entries, kEntries);
  }

  void read(const text::Json& json, std::vector<std::uint64_t>& buckets) const {
    const auto entries = text::decode<std::vector<Entry>>(json, kEntries);
    buckets.assign(entries.empty() ? 0 : kBuckets, 0);
    for (const auto& [time, count] : entries) buckets[bucket_of(time)] += count;
  }
};

}  // namespace

void Histogram::record(Duration duration, std::uint64_t times) {
  const std::uint64_t value = std::clamp<std::int64_t>(duration.count(), 0, kLongestSample);
  if (count_ == 0) {
    buckets_.resize(kBuckets);
    min_ = value;
  }
  count_ += times;
  buckets_[bucket_of(value)] += times;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  const double total = static_cast<double>(value) * static_cast<double>(times);
  sum_ += total;
  sum_of_squares_ += total * static_cast<double>(value);
}

void Histogram::merge(const Histogram& other) {
  if (other.count_ == 0) return;
  buckets_.resize(kBuckets);
  for (std::size_t i = 0; i < kBuckets; ++i) buckets_[i] += other.buckets_[i];
  min_ = count_ == 0 ? other.min_ : std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  count_ += other.count_;
  sum_ += other.sum_;
  sum_of_squares_ += other.sum_of_squares_;
}

Histogram::Exact Histogram::mean() const {
  return Exact(count_ == 0 ? 0 : sum_ / static_cast<double>(count_));
}

Histogram::Exact Histogram::deviation() const {
  if (count_ < 2) return {};
  const double squares = std::max(sum_of_squares_ - sum_ * mean().count(), 0.0);
  return Exact(std::sqrt(squares / static_cast<double>(count_ - 1)));
}

Histogram::Duration Histogram::quantile(double part) const {
  const double rank = std::ceil(part * static_cast<double>(count_));
  if (rank <= 1) return min();
  if (rank >= static_cast<double>(count_)) return max();
  std::uint64_t seen = 0;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    seen += buckets_[i];
    if (static_cast<double>(seen) >= rank) return Duration(std::clamp(middle_of(i), min_, max_));
  }
  return max();
}

void declare(text::Fields& fields, Histogram& histogram) {
  fields.required("min_ns", histogram.min_, text::Range{0, kLongestSample});
  fields.required("max_ns", histogram.max_, text::Range{histogram.min_, kLongestSample});
  fields.required("sum", histogram.sum_);
  fields.required("sum_of_squares", histogram.sum_of_squares_);
  fields.required("ns_and_count", histogram.buckets_, BucketsForm{});
  if (fields.reading()) {
    histogram.count_ = std::reduce(histogram.buckets_.begin(), histogram.buckets_.end());
  }
}

}  // namespace ibwarden::traffic
