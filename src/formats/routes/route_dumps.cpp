#include "ibwarden/formats/route_dumps.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/lid_owners.hpp"
#include "routes/route_lines.hpp"

namespace ibwarden::formats {
namespace {

using route_lines::Dialect;

constexpr unsigned kLidsInBlock = 64;
// Only a few lines separate two tables. A file with this many lines in between is not a route dump.
constexpr std::size_t kMostLinesWithoutEntry = 1'000'000;

class RouteDumpReader {
 public:
  explicit RouteDumpReader(Snapshot& snapshot) : snapshot_(snapshot) {}

  void read(os::TextInput& input) {
    input_ = &input;
    headings_ = known_headings_ = last_entry_line_ = 0;
    while (const auto line = input.next_line()) {
      std::visit([this](const auto& parsed) { on(parsed); }, route_lines::parse(*line));
      if (input.line_number() - last_entry_line_ > kMostLinesWithoutEntry) {
        throw Error(input.place(),
                    text::counted(kMostLinesWithoutEntry, "line") +
                        " in a row belong to no forwarding table",
                    "check that it is the right file");
      }
    }
    close_without_ending();
    if (known_headings_ == 0) throw no_tables();
  }

  void finish() {
    owners_.reconcile(snapshot_.fabric);
    std::erase_if(snapshot_.gaps, [](const Gap& gap) { return gap.what == kForwardingTable; });
    for (const auto& [node, why] : failed_) {
      tables_.erase(node);
      add_gap(node, why);
    }
    for (const auto& [node, why] : damaged_) {
      if (!tables_.contains(node) && !failed_.contains(node)) add_gap(node, why);
    }
    for (const auto& [node, table] : tables_) {
      if (!short_by_one_.contains(node)) continue;
      add_gap(node, fmt::format("dump_fts and ibroute leave out the highest LID, {}, because it is "
                                "a multiple of {}; audit the live fabric instead",
                                table.size(), kLidsInBlock));
    }
    if (!strangers_.empty()) {
      snapshot_.not_checked.push_back(
          {"the tables of " + text::counted(strangers_.size(), "switch"),
           fmt::format("the topology has no switch with a GUID such as {}", *strangers_.begin())});
    }
    snapshot_.forwarding = std::move(tables_);
  }

 private:
  struct OpenTable {
    route_lines::Heading heading;
    NodeId node{};
    ForwardingTable table;
    std::size_t entries = 0;
    std::size_t line = 0;
  };

  void on(route_lines::Other) {}

  void on(route_lines::Torn) { spoil("the line is damaged"); }

  void on(const route_lines::Heading& heading) {
    close_without_ending();
    ++headings_;
    const auto node = find_switch(heading.node);
    if (!node) {
      if (strangers_.size() < Fabric::kMostNodes) strangers_.insert(heading.node);
      failure_ahead_.reset();
      return;
    }
    ++known_headings_;
    open_ = {heading, *node, {}, 0, input_->line_number()};
    if (failure_ahead_) failed_.emplace(*node, *std::exchange(failure_ahead_, std::nullopt));
    if (heading.first_lid > 1) spoil("only a range of LIDs was dumped");
  }

  void on(const route_lines::Entry& entry) {
    last_entry_line_ = input_->line_number();
    if (!open_) return;
    ForwardingTable& table = open_->table;
    const unsigned lid = number(entry.lid);
    if (lid < table.size() || lid > open_->heading.last_lid) {
      return spoil("the LID is out of order, so lines were lost or mixed");
    }
    if (open_->heading.dialect == Dialect::fdbs && lid > std::max<std::size_t>(table.size(), 1)) {
      return spoil("lines are missing before this one");
    }
    table.resize(lid, kNoRoute);
    table.push_back(entry.port);
    ++open_->entries;
    if (entry.owner != Guid{}) owners_.note(entry.lid, entry.owner, *input_);
  }

  void on(const route_lines::Ending& ending) {
    if (!open_) return;
    const unsigned top = open_->heading.last_lid;
    const bool is_opensm = !ending.counts_valid && ending.count == top;
    if (ending.count != open_->entries && !is_opensm) {
      return spoil(fmt::format("the table's last line counts {}, but the table has {}",
                               text::counted(ending.count, "LID"), open_->entries));
    }
    // Both tools round the highest LID up to a block, where they should round the count of LIDs.
    const bool short_by_one = open_->heading.dialect == Dialect::diags && top != 0 &&
                              top % kLidsInBlock == 0 && open_->table.size() <= top;
    if (short_by_one) short_by_one_.insert(open_->node);
    open_->table.resize(short_by_one ? top : top + 1, kNoRoute);
    keep();
  }

  // ibroute does not name the switch. Its message comes before or inside the table.
  void on(const route_lines::Failure& failure) {
    std::string why = at_line("the tool says that a request failed");
    const auto node = failure.node ? find_switch(*failure.node)
                      : open_      ? std::optional(open_->node)
                                   : std::nullopt;
    if (node) {
      failed_.emplace(*node, std::move(why));
    } else if (!failure.node) {
      failure_ahead_ = std::move(why);
    }
  }

  void close_without_ending() {
    if (open_ && open_->heading.dialect == Dialect::fdbs) return keep();
    spoil("the table is cut short");
  }

  void keep() {
    OpenTable done = *std::exchange(open_, std::nullopt);
    const FilePlace place{input_->name(), done.line};
    done.table.shrink_to_fit();
    // One dialect may stop sooner than another.
    ForwardingTable& kept = tables_[done.node];
    const auto [old_end, new_end] = std::ranges::mismatch(kept, done.table);
    if (old_end != kept.end() && new_end != done.table.end()) {
      throw Error(place,
                  fmt::format("a second table of {} differs from the first at LID {}",
                              snapshot_.fabric.node(done.node).name(), old_end - kept.begin()),
                  "give one dump of each switch");
    }
    if (done.table.size() <= kept.size()) return;
    entry_total_ += done.table.size() - kept.size();
    if (entry_total_ > kMostForwardingEntries) {
      throw Error(
          place,
          "the tables have more than " + text::with_commas(kMostForwardingEntries) + " entries",
          "check that it is the right file");
    }
    kept = std::move(done.table);
  }

  // Drops the whole table, because a missing entry would be read as "no route".
  void spoil(std::string_view why) {
    if (open_) damaged_.emplace(open_->node, at_line(why));
    open_.reset();
  }

  std::string at_line(std::string_view why) const {
    return fmt::format("{}: {}", to_string(input_->place()), why);
  }

  std::optional<NodeId> find_switch(Guid guid) const {
    const auto node = snapshot_.fabric.find(guid);
    return node && snapshot_.fabric.node(*node).is_switch() ? node : std::nullopt;
  }

  void add_gap(NodeId node, std::string why) {
    snapshot_.gaps.push_back(
        {std::string(kForwardingTable), std::move(why), PortRef{node, kManagementPort}});
  }

  Error no_tables() const {
    const FilePlace file{input_->name()};
    if (headings_ != 0) {
      return {file, "none of its switches is in the topology",
              "give the topology and the tables of the same subnet"};
    }
    return {file, input_->line_number() == 0 ? "is empty" : "holds no unicast forwarding table",
            "give the output of dump_fts or ibroute, opensm-lfts.dump or opensm.fdbs"};
  }

  Snapshot& snapshot_;
  std::map<NodeId, ForwardingTable> tables_;
  std::size_t entry_total_ = 0;
  LidOwners owners_;
  std::map<NodeId, std::string> damaged_;
  std::map<NodeId, std::string> failed_;
  std::set<NodeId> short_by_one_;
  std::set<Guid> strangers_;

  // The state of the file that is being read.
  os::TextInput* input_ = nullptr;
  std::optional<OpenTable> open_;
  std::optional<std::string> failure_ahead_;
  std::size_t headings_ = 0;
  std::size_t known_headings_ = 0;
  std::size_t last_entry_line_ = 0;
};

}  // namespace

void read_route_dumps(const std::vector<std::string>& paths, Snapshot& snapshot) {
  RouteDumpReader reader(snapshot);
  for (const std::string& path : paths) {
    os::TextInput input = os::TextInput::open(path, kLargestRouteDump);
    reader.read(input);
  }
  reader.finish();
}

void read_route_dump(os::TextInput input, Snapshot& snapshot) {
  RouteDumpReader reader(snapshot);
  reader.read(input);
  reader.finish();
}

}  // namespace ibwarden::formats
