#include "ditto.hpp"

#include <algorithm>
#include <array>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

// In a table with fewer columns than this, a note that contains commas could be mistaken for rows.
constexpr std::size_t kLeastCellsThatTell = 3;

std::size_t cells_in(std::string_view line, char separator) {
  return std::ranges::count(line, separator) + 1;
}

bool has_a_lone_quote(std::string_view line, char separator) {
  return std::ranges::count(split(line, separator), "\"", trim) > 0;
}

// Whether a record of several lines is rather several rows, whose quotes happen to pair up: ditto
// marks, or a stray quote and a later row's 19".
bool joins_rows(std::string_view text, const CsvRecord& record, const RowShape& shape) {
  const std::vector<std::string_view> lines = split(text.substr(0, record.size), '\n');
  const std::string_view last = lines.at(record.lines - 1);
  const std::size_t last_cells = cells_in(last, shape.separator);
  if (std::min(cells_in(lines.front(), shape.separator), last_cells) < shape.wanted_cells)
    return false;
  if (has_a_lone_quote(last, shape.separator)) return true;
  return shape.wanted_cells >= kLeastCellsThatTell && last_cells >= record.cells.size();
}

// A spreadsheet that opened such a file has put the rows into one cell, and saved them in it. The
// last of them ends where its own mark was.
bool holds_swallowed_rows(const std::string& cell, const RowShape& shape) {
  if (shape.wanted_cells < kLeastCellsThatTell || cell.empty()) return false;
  const char separator = cell.back();
  if (std::string_view(",;|").find(separator) == std::string_view::npos) return false;
  return cells_in(split(cell, '\n').back(), separator) == shape.cells;
}

bool is_ditto_mark(std::string_view cell) {
  constexpr std::array<std::string_view, 8> kMarks = {"\"",     "''",     "-\"-",   "\u201c",
                                                      "\u201d", "\u2033", "\u3003", "ditto"};
  return std::ranges::any_of(
      kMarks, [&](std::string_view mark) { return equal_ignoring_case(cell, mark); });
}

}  // namespace

std::optional<CsvRecord> parse_row(std::string_view text, const RowShape& shape) {
  auto strict = parse_csv_record(text, shape.separator);
  const auto marked = [&] {
    return parse_csv_record(text, shape.separator, LoneQuote::is_a_ditto_mark);
  };
  if (!strict) return marked();
  if (strict->lines > 1) {
    if (!joins_rows(text, *strict, shape)) {
      const auto has_swallowed = [&](const std::string& cell) {
        return holds_swallowed_rows(cell, shape);
      };
      return std::ranges::any_of(strict->cells, has_swallowed) ? std::nullopt : strict;
    }
    auto first_row = marked();
    return first_row && first_row->lines == 1 ? first_row : std::nullopt;
  }
  if (strict->cells.size() >= shape.cells) return strict;
  auto wider = marked();
  return wider && wider->lines == 1 && wider->cells.size() <= shape.cells ? wider : strict;
}

void repeat_dittos(std::vector<std::string>& cells, const std::vector<std::string>& above) {
  for (std::size_t i = 0; i < std::min(cells.size(), above.size()); ++i) {
    if (is_ditto_mark(cells[i])) cells[i] = above[i];
  }
}

}  // namespace ibwarden::text
