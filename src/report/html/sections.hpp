#pragma once

#include <span>

#include "atlas.hpp"
#include "ibwarden/report/html.hpp"

// The parts of the page. All are plain markup; scripts add only the map's lines, search and ports.
namespace ibwarden::report {

// A shape for each severity, so that nothing depends on colour.
std::string_view sign_of(Severity severity);

// `atlas` is null if there is no fabric. A finding's id is "finding-" and its number.
class FindingWriter {
 public:
  FindingWriter(os::Output& out, const PageOptions& options, const Atlas* atlas)
      : out_(out), options_(options), atlas_(atlas) {}

  // The first `open` are in view, and the rest are folded.
  void write(std::span<const Finding* const> findings, std::size_t first_number, std::size_t open);

 private:
  void write_one(const Finding& finding, std::size_t number);
  void write_places(const Places& places);

  os::Output& out_;
  const PageOptions& options_;
  const Atlas* atlas_;
  std::size_t folded_places_ = 0;
};

void write_chart(os::Output& out, const ShareChart& chart);
void write_chart(os::Output& out, const DistributionChart& chart);
void write_chart(os::Output& out, const SeriesChart& chart);
void write_chart(os::Output& out, const Timeline& timeline);

void write_map(os::Output& out, const Atlas& atlas);

// The JSON that assets/fabric.js reads.
void write_fabric_data(os::Output& out, const Snapshot& snapshot, const Atlas& atlas,
                       std::span<const Finding* const> findings);

}  // namespace ibwarden::report
