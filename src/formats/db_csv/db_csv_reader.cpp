// ibdiagnet2.db_csv is sections of CSV, whose columns vary by version:
//
// START_LINKS
// NodeGuid1,PortNum1,NodeGuid2,PortNum2
// 0x0002c90300000002,1,0x0002c90200000001,1
// END_LINKS

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "../dumps/dump_reader.hpp"
#include "contents.hpp"
#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::formats {
namespace {

struct KnownSection {
  std::string_view name;
  db_csv::RowReader (*reader)(db_csv::Table&, db_csv::Contents&);
  std::size_t most_rows;
  bool is_needed;
};

constexpr auto kKnownSections = std::to_array<KnownSection>({
    {"NODES", db_csv::nodes_reader, Fabric::kMostNodes, true},
    {"PORTS", db_csv::ports_reader, Fabric::kMostPorts, true},
    {"LINKS", db_csv::links_reader, Fabric::kMostPorts, true},
    {"SWITCHES", db_csv::switches_reader, Fabric::kMostNodes, true},
    {"PM_INFO", db_csv::counters_reader, Fabric::kMostPorts, false},
    {"NODES_INFO", db_csv::firmware_reader, Fabric::kMostNodes, false},
});

const KnownSection* known_section(std::string_view name) {
  const auto* found = std::ranges::find(kKnownSections, name, &KnownSection::name);
  return found == kKnownSections.end() ? nullptr : found;
}

// A spreadsheet pads every line with separators, and may quote it.
std::string_view without_padding(std::string_view line) {
  constexpr std::string_view kPadding = ",;|\t \"";
  line.remove_prefix(std::min(line.find_first_not_of(kPadding), line.size()));
  return text::trim_cell(line.substr(0, line.find_last_not_of(kPadding) + 1));
}

struct Marker {
  bool is_start = false;
  std::string_view name;
};

// Section names appear in messages, and rows may hold keys. So text that could be part of a row is
// never accepted as a name.
std::optional<Marker> marker_in(std::string_view line) {
  constexpr std::size_t kLongestName = 64;
  line = without_padding(line);
  const bool is_start = line.starts_with("START_");
  if (!is_start && !line.starts_with("END_")) return std::nullopt;
  const std::string_view name = line.substr(line.find('_') + 1);
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  const bool is_a_name = name.size() <= kLongestName && std::ranges::all_of(name, is_plain) &&
                         name.find_first_of(",;|\"") == std::string_view::npos &&
                         text::lower(name).find("0x") == std::string::npos;
  return is_a_name ? std::optional(Marker{is_start, name}) : std::nullopt;
}

class DbCsvFormat final : public DumpFormat {
 public:
  explicit DbCsvFormat(DumpBuilder& builder) : builder_(builder) {}

  std::string_view name() const override { return Origin::kDbCsv; }

  // Until a known section has come, "START_JOB" may be a line of some log.
  bool owns(std::string_view line) const override {
    if (open_) return true;
    const auto marker = marker_in(line);
    if (rows_.empty()) return marker && known_section(marker->name) != nullptr;
    return marker || (!line.starts_with('#') && line.find("0x") != std::string_view::npos);
  }

  bool read(std::string_view line, std::size_t line_number) override {
    if (const auto marker = marker_in(line)) {
      marker->is_start ? start(marker->name, line_number) : end(marker->name, line_number);
      return true;
    }
    if (!open_) return !std::exchange(may_report_stray_row_, false);
    if (section_ == nullptr || line.starts_with('#') || without_padding(line).empty()) return true;
    if (!table_) {
      read_headings(line);
      return true;
    }
    if (++rows_[section_->name] > section_->most_rows) {
      throw Error(fmt::format("{} has more than {}", section_->name,
                              text::counted(section_->most_rows, "row")),
                  "no single subnet is that large, so give one subnet at a time");
    }
    return table_->read_row(line, line_number) && read_row_();
  }

  void overhear(std::string_view line) override {
    const auto marker = marker_in(line);
    if (marker && marker->is_start) pass_over(marker->name);
  }

  void finish() override {
    close_unended();
    for (const KnownSection& section : kKnownSections) {
      const bool may_be_left_out = section.name == "SWITCHES" && !has_switches();
      if (!section.is_needed || rows_.contains(section.name) || may_be_left_out) continue;
      builder_.gap(0, fmt::format("the section {}", section.name),
                   "the file lacks it, and may be cut short");
    }
    if (contents_.nodes.empty()) {
      throw Error(FilePlace{builder_.origin().name},
                  "is a db_csv file, but its section NODES is missing or empty",
                  "copy the whole of ibdiagnet2.db_csv");
    }
    const bool is_cut = !builder_.snapshot().complete();
    builder_.keep_first_gaps(is_cut);
    db_csv::add_nodes(contents_, builder_);
    db_csv::add_ports(contents_, builder_);
    db_csv::add_links(contents_, builder_);
    db_csv::add_readings(contents_, builder_.snapshot());
    list_passed_over();
  }

 private:
  struct OpenSection {
    std::string name;
    std::size_t line = 0;
  };

  bool has_switches() const {
    return std::ranges::any_of(contents_.nodes, &Node::is_switch, &db_csv::NodeRow::node);
  }

  void start(std::string_view name, std::size_t line) {
    close_unended();
    open_ = {std::string(name), line};
    section_ = known_section(name);
    if (section_ == nullptr) return pass_over(name);
    if (rows_.emplace(section_->name, 0).second) return;
    builder_.gap(line, fmt::format("the section {}", name),
                 "the file has this section twice, so it may hold two dumps");
    section_ = nullptr;
  }

  void end(std::string_view name, std::size_t line) {
    if (open_ && open_->name == name) return close();
    // This section's START line is missing, so its rows were skipped, or read as rows of the
    // previous section.
    close_unended();
    if (const KnownSection* section = known_section(name)) rows_.emplace(section->name, 0);
    builder_.gap(line, "the start of a section", "the file has only its END line");
  }

  void close_unended() {
    if (open_) {
      builder_.gap(open_->line, "the end of the section " + open_->name,
                   "it has no END line, so the file may be cut short");
    }
    close();
  }

  void close() {
    open_.reset();
    section_ = nullptr;
    read_row_ = nullptr;
    table_.reset();
    may_report_stray_row_ = true;
  }

  void read_headings(std::string_view line) {
    read_row_ = section_->reader(table_.emplace(line), contents_);
    if (table_->missing().empty()) return;
    const std::string why = "no column is headed " + text::listed(table_->missing(), "or");
    if (section_->is_needed) {
      builder_.gap(open_.value().line, fmt::format("the section {}", section_->name), why);
    } else {
      builder_.snapshot().not_checked.push_back(
          {fmt::format("the section {}", section_->name), why});
    }
    section_ = nullptr;
  }

  void pass_over(std::string_view name) {
    constexpr std::size_t kMostNames = 500;
    if (passed_over_.size() < kMostNames && std::ranges::count(passed_over_, name) == 0) {
      passed_over_.emplace_back(name);
    }
  }

  void list_passed_over() {
    if (passed_over_.empty()) return;
    builder_.snapshot().not_checked.push_back(
        {(passed_over_.size() == 1 ? "the section " : "the sections ") + text::listed(passed_over_),
         "skipped, because ibwarden does not know their columns"});
  }

  DumpBuilder& builder_;
  db_csv::Contents contents_;
  std::map<std::string_view, std::size_t> rows_;  // of the known sections that have come
  std::vector<std::string> passed_over_;
  std::optional<OpenSection> open_;
  const KnownSection* section_ = nullptr;  // null unless the open section is being read
  std::optional<db_csv::Table> table_;
  db_csv::RowReader read_row_;
  bool may_report_stray_row_ = true;
};

}  // namespace

std::unique_ptr<DumpFormat> db_csv_format(DumpBuilder& builder) {
  return std::make_unique<DbCsvFormat>(builder);
}

bool is_db_csv(std::string_view start) {
  return std::ranges::any_of(text::split(start, '\n'), [](std::string_view line) {
    const auto marker = marker_in(line);
    return marker && known_section(marker->name) != nullptr;
  });
}

}  // namespace ibwarden::formats
