#pragma once

#include <functional>
#include <span>

#include "addresses.hpp"
#include "atlas.hpp"
#include "ibwarden/report/html.hpp"

// The parts of the page. All are plain markup; scripts add only the map's lines, search and ports.
namespace ibwarden::report {

// A shape for each severity, so that nothing depends on colour.
std::string_view sign_of(Severity severity);

// `atlas` is null if there is no fabric.
class FindingWriter {
 public:
  FindingWriter(os::Output& out, const PageOptions& options, const Atlas* atlas,
                const FindingIds& ids)
      : out_(out), options_(options), atlas_(atlas), ids_(ids) {}

  // Each writes a section, or nothing for no items. The first few are in view, and the rest folded.
  void write(std::string_view id, std::string_view title, std::span<const Finding* const> findings);
  void write_fixed(std::span<const Finding> fixed);
  void write_changes(std::span<const RecentChange> changes);

 private:
  void write_folding(std::size_t count, const std::function<void(std::size_t)>& write_item);
  void write_one(const Finding& finding);
  void write_places(const Places& places, std::size_t in_view);
  void write_left_out(std::size_t count);

  os::Output& out_;
  const PageOptions& options_;
  const Atlas* atlas_;
  const FindingIds& ids_;
  std::size_t folded_places_ = 0;
};

// What stays in view while the page scrolls, and then the outcome.
void write_page_header(os::Output& out, const Report& report, const PageOptions& options,
                       const std::string& title);

void write_chart(os::Output& out, const ShareChart& chart);
void write_chart(os::Output& out, const DistributionChart& chart);
void write_chart(os::Output& out, const SeriesChart& chart);
void write_chart(os::Output& out, const Timeline& timeline);

// `saw_all` is whether the scan was complete.
void write_map(os::Output& out, const Atlas& atlas, bool saw_all);

// The JSON that assets/fabric.js reads.
void write_fabric_data(os::Output& out, const Snapshot& snapshot, const Atlas& atlas,
                       std::span<const Finding* const> findings, const FindingIds& ids);

}  // namespace ibwarden::report
