#include "ibwarden/text/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "csv.hpp"
#include "ditto.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

constexpr std::string_view kSheetSeparators = ",;\t|";
// No table that people keep has more columns, and the search for headings stays quick.
constexpr std::size_t kMostSheetColumns = 1024;

// UFM and some logs put "#Fields:" before the first heading.
std::string heading_key(std::string_view heading) {
  std::string key = lower(heading);
  if (key.starts_with("#fields:")) key.erase(0, key.find(':'));
  std::erase_if(key, [](unsigned char byte) { return std::isalnum(byte) == 0; });
  return key;
}

// What one line would give, if it were the headings.
struct Headings {
  CsvRecord record;
  char separator = ',';
  std::size_t offset = 0;
  std::size_t line = 0;
  std::vector<std::optional<std::size_t>> positions;  // by SheetColumn
  std::vector<std::string> missing;
  std::optional<std::string> doubled;

  std::size_t found() const {
    return positions.size() - std::ranges::count(positions, std::optional<std::size_t>());
  }
};

Headings as_headings(CsvRecord record, const SheetColumns& columns) {
  std::unordered_map<std::string, std::vector<std::size_t>> free_positions;
  for (std::size_t i = std::min(record.cells.size(), kMostSheetColumns); i-- > 0;) {
    free_positions[heading_key(record.cells[i])].push_back(i);
  }
  Headings headings{.record = std::move(record)};
  std::vector<const std::vector<std::size_t>*> drawn_from;
  for (const SheetColumn& column : columns) {
    auto& position = headings.positions.emplace_back();
    for (const std::string& heading : column.headings) {
      const auto found = free_positions.find(heading_key(heading));
      if (found == free_positions.end() || found->second.empty()) continue;
      position = found->second.back();
      found->second.pop_back();
      drawn_from.push_back(&found->second);
      break;
    }
    if (!position && column.required) headings.missing.push_back(column.headings.front());
  }
  for (const auto* left : drawn_from) {
    if (!left->empty()) headings.doubled = headings.record.cells[left->back()];
  }
  return headings;
}

// The first line that has every required heading, or else the one that has the most.
Headings best_headings(os::TextInput& input, const SheetColumns& columns) {
  const std::string_view start = input.peek(kLongestSheetRow).substr(0, kLongestSheetRow);
  Headings best = as_headings({}, columns);
  std::size_t offset = 0;
  for (std::size_t line = 1; line <= kMostTitleLines && offset < start.size(); ++line) {
    for (const char separator : kSheetSeparators) {
      auto record = parse_csv_record(start.substr(offset), separator);
      if (!record) continue;
      Headings headings = as_headings(std::move(*record), columns);
      if (std::pair(headings.missing.empty(), headings.found()) <=
          std::pair(best.missing.empty(), best.found())) {
        continue;
      }
      best = std::move(headings);
      std::tie(best.separator, best.offset, best.line) = std::tuple(separator, offset, line);
    }
    if (best.missing.empty() && best.line != 0) break;
    offset = std::min(start.find('\n', offset), start.size()) + 1;
  }
  return best;
}

void check_headings(const Headings& headings, const SheetColumns& columns,
                    const std::string& file) {
  std::vector<std::string> names;
  for (const SheetColumn& column : columns) {
    if (column.required) names.push_back(column.headings.front());
  }
  if (headings.line == 0) {
    throw Error(FilePlace{file}, "has no row of headings",
                fmt::format("save it as CSV, with the first line '{}'", join(names, ",")));
  }
  if (!headings.missing.empty()) {
    throw Error({file, headings.line}, "no column is headed " + listed(headings.missing, "or"),
                "name the columns " + listed(names));
  }
  if (headings.doubled) {
    throw Error({file, headings.line},
                fmt::format("several columns are headed '{}'", *headings.doubled),
                "rename the columns that should not be read");
  }
}

// A spreadsheet's errors start with "#" too, and so may a cell in a column that is not read.
bool is_comment(std::string_view text, const Headings& headings) {
  const std::string_view line = trim(text.substr(0, text.find('\n')));
  if (!line.starts_with('#')) return false;
  for (const std::string_view error : {"#REF!", "#N/A", "#NAME?", "#VALUE!"}) {
    if (line.starts_with(error)) return false;
  }
  return std::ranges::count(headings.positions, std::size_t{0}) > 0 ||
         line.find(headings.separator) == std::string_view::npos;
}

bool holds_data(const SheetRow& row, const SheetRow& headings) {
  const auto is_blank_or_ruling = [](const std::string& cell) {
    return cell.empty() || (cell.size() >= 3 && cell.find_first_not_of("-:") == std::string::npos);
  };
  return !std::ranges::all_of(row.cells, is_blank_or_ruling) &&
         !std::ranges::equal(row.cells, headings.cells, equal_ignoring_case);
}

SheetRow wanted_cells(CsvRecord record, const Headings& headings, std::size_t line) {
  SheetRow row{line};
  row.cells.reserve(headings.positions.size());
  for (const auto position : headings.positions) {
    const bool present = position && *position < record.cells.size();
    row.cells.push_back(present ? unguarded(std::move(record.cells[*position])) : "");
  }
  return row;
}

CsvRecord next_record(std::string_view text, const Headings& headings, const FilePlace& place) {
  auto record = parse_row(text, {headings.separator, headings.record.cells.size(),
                                 std::ranges::max(headings.positions).value_or(0) + 1});
  if (!record && parse_csv_record(text, headings.separator)) {
    throw Error(place,
                "a cell in quotes holds the rows that follow, probably because of a ditto mark or "
                "a stray quote",
                "take that quote out, and give each row a line of its own");
  }
  if (!record) {
    throw Error(place, "a quote is not closed", "close it, or write a quote in a cell as \"\"");
  }
  if (record->size > kLongestSheetRow) {
    throw Error(place, fmt::format("the row is longer than {} KiB", kLongestSheetRow / os::kKiB),
                "check that this is the right file");
  }
  if (record->cells.size() > 1 || headings.record.cells.size() == 1) return std::move(*record);
  for (const char other : kSheetSeparators) {
    const auto pieces = static_cast<std::size_t>(std::ranges::count(record->cells[0], other)) + 1;
    if (pieces == headings.record.cells.size()) {
      throw Error(place, "the cells of this row are not separated as the headings are",
                  "use one separator in the whole file, and no quotes around a whole row");
    }
  }
  return std::move(*record);
}

std::vector<std::string> filled_cells(std::string_view line) {
  std::vector<std::string> most;
  if (line.find_first_not_of(",;\t| \r\n") == std::string_view::npos) return most;
  for (const char separator : kSheetSeparators) {
    auto record = parse_csv_record(line, separator);
    if (!record) continue;
    std::erase(record->cells, "");
    if (record->cells.size() > most.size()) most = std::move(record->cells);
  }
  for (std::string& cell : most) cell = unguarded(std::move(cell));
  return most;
}

void offer_titles(std::string_view text, const Headings& headings,
                  const std::function<void(SheetAside)>& take_aside) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    std::vector<std::string> words = filled_cells(line);
    if (words.empty() || is_comment(line, headings)) continue;
    take_aside({wanted_cells({}, headings, number), true, std::move(words)});
  }
}

}  // namespace

SheetHeadings find_headings(os::TextInput& input, const SheetColumns& columns) {
  const Headings best = best_headings(input, columns);
  SheetHeadings found(columns.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (const auto position = best.positions[i])
      found[i] = {*position, best.record.cells[*position]};
  }
  return found;
}

void read_sheet(os::TextInput& input, const SheetColumns& columns,
                const std::function<void(const SheetRow&)>& take,
                const std::function<void(SheetAside)>& take_aside) {
  const Headings headings = best_headings(input, columns);
  check_headings(headings, columns, input.name());
  const SheetRow heading_row = wanted_cells(headings.record, headings, headings.line);
  if (take_aside) {
    offer_titles(input.peek(kLongestSheetRow).substr(0, headings.offset), headings, take_aside);
  }
  input.consume(headings.offset + headings.record.size);
  std::vector<std::string> above;
  for (FilePlace place{input.name(), headings.line + headings.record.lines};;) {
    const std::string_view text = input.peek(kLongestSheetRow + 1).substr(0, kLongestSheetRow + 1);
    if (text.empty()) return;
    if (place.line > kMostSheetLines) {
      throw Error(place, "the file has more than " + counted(kMostSheetLines, "line"),
                  "check that it is the right file");
    }
    if (text.starts_with('\n') || is_comment(text, headings)) {
      input.consume(std::min(text.find('\n'), text.size() - 1) + 1);
      ++place.line;
      continue;
    }
    CsvRecord record = next_record(text, headings, place);
    const std::size_t size = record.size;
    const std::size_t line = std::exchange(place.line, place.line + record.lines);
    SheetRow row = wanted_cells(std::move(record), headings, line);
    repeat_dittos(row.cells, above);
    const auto filled = row.cells.size() - std::ranges::count(row.cells, "");
    const bool has_data = holds_data(row, heading_row);
    if (!take_aside || filled > 1) {
      if (has_data) take(row);
      if (has_data) above = std::move(row.cells);
    } else if (auto words = filled_cells(text.substr(0, size)); !words.empty()) {
      take_aside({has_data ? row : wanted_cells({}, headings, line), false, std::move(words)});
    }
    input.consume(size);
  }
}

}  // namespace ibwarden::text
