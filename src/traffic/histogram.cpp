#include "ibwarden/traffic/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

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

constexpr unsigned kCountBits = 64 - std::bit_width(kBuckets);
constexpr std::uint64_t kLargestCount = (std::uint64_t{1} << kCountBits) - 1;

constexpr std::size_t bucket_in(std::uint64_t entry) { return entry >> kCountBits; }
constexpr std::uint64_t count_in(std::uint64_t entry) { return entry & kLargestCount; }

std::vector<std::uint64_t> entries_of(const std::vector<std::uint64_t>& buckets) {
  std::vector<std::uint64_t> entries;
  entries.reserve(buckets.size() - std::ranges::count(buckets, 0));
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    if (buckets[i] != 0)
      entries.push_back(std::uint64_t{i} << kCountBits | std::min(buckets[i], kLargestCount));
  }
  return entries;
}

// The buckets that are not empty, each as its middle and its count.
struct BucketsForm {
  using Entry = std::pair<std::uint64_t, std::uint64_t>;
  static constexpr text::List kEntries{0, kBuckets,
                                       text::Pair{{0, kLongestSample}, {1, kLongestSample}}};

  text::Json write(const std::vector<std::uint64_t>& packed) const {
    std::vector<Entry> entries;
    entries.reserve(packed.size());
    for (const std::uint64_t one : packed)
      entries.emplace_back(middle_of(bucket_in(one)), count_in(one));
    return text::encode(entries, kEntries);
  }

  void read(const text::Json& json, std::vector<std::uint64_t>& packed) const {
    const auto entries = text::decode<std::vector<Entry>>(json, kEntries);
    std::vector<std::uint64_t> buckets(entries.empty() ? 0 : kBuckets);
    for (const auto& [time, count] : entries) buckets[bucket_of(time)] += count;
    packed = entries_of(buckets);
  }
};

}  // namespace

void Histogram::record(Duration duration, std::uint64_t times) {
  const std::uint64_t value = std::clamp<std::int64_t>(duration.count(), 0, kLongestSample);
  if (buckets_.empty()) {
    unpack();
    if (count_ == 0) min_ = value;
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
  unpack();
  for (const std::uint64_t entry : other.entries()) buckets_[bucket_in(entry)] += count_in(entry);
  min_ = count_ == 0 ? other.min_ : std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  count_ += other.count_;
  sum_ += other.sum_;
  sum_of_squares_ += other.sum_of_squares_;
}

void Histogram::pack() {
  entries_ = entries();
  buckets_ = std::vector<std::uint64_t>();
}

void Histogram::unpack() {
  buckets_.resize(kBuckets);
  for (const std::uint64_t entry : std::exchange(entries_, {}))
    buckets_[bucket_in(entry)] = count_in(entry);
}

std::vector<std::uint64_t> Histogram::entries() const {
  return buckets_.empty() ? entries_ : entries_of(buckets_);
}

bool Histogram::operator==(const Histogram& other) const {
  const auto parts = [](const Histogram& one) {
    return std::tuple(one.entries(), one.count_, one.min_, one.max_, one.sum_, one.sum_of_squares_);
  };
  return parts(*this) == parts(other);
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
  for (const std::uint64_t entry : entries()) {
    seen += count_in(entry);
    if (static_cast<double>(seen) >= rank)
      return Duration(std::clamp(middle_of(bucket_in(entry)), min_, max_));
  }
  return max();
}

void declare(text::Fields& fields, Histogram& histogram) {
  fields.required("min_ns", histogram.min_, text::Range{0, kLongestSample});
  fields.required("max_ns", histogram.max_, text::Range{histogram.min_, kLongestSample});
  fields.required("sum", histogram.sum_);
  fields.required("sum_of_squares", histogram.sum_of_squares_);
  std::vector<std::uint64_t> entries = histogram.entries();
  fields.required("ns_and_count", entries, BucketsForm{});
  if (!fields.reading()) return;
  histogram.count_ = std::transform_reduce(entries.begin(), entries.end(), std::uint64_t{0},
                                           std::plus(), count_in);
  histogram.buckets_.clear();
  histogram.entries_ = std::move(entries);
}

}  // namespace ibwarden::traffic
