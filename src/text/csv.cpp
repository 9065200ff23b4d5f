#include "csv.hpp"

#include <algorithm>
#include <array>

#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

// Leading apostrophes are skipped, so that a cell that starts with one is read back unchanged. A
// "#" does not start a formula, but it would turn its row into a comment.
bool needs_guard(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("' ");
  return first != std::string_view::npos &&
         std::string_view("=+-@#\t\r\n").find(cell[first]) != std::string_view::npos;
}

// Reads from the opening quote to after the closing one.
bool read_quoted(std::string_view text, std::size_t& at, std::string& cell) {
  for (++at;;) {
    const std::size_t quote = text.find('"', at);
    if (quote == std::string_view::npos) return false;
    cell.append(text.substr(at, quote - at));
    at = quote + 1;
    if (at == text.size() || text[at] != '"') return true;
    cell += text[at++];
  }
}

bool ends_a_cell(std::string_view rest, char separator) {
  const std::size_t next = rest.find_first_not_of(' ');
  return next == std::string_view::npos || rest[next] == separator || rest[next] == '\n';
}

}  // namespace

std::string_view trim_cell(std::string_view cell) {
  constexpr std::array<std::string_view, 5> kSpaces = {"\xc2\xa0", "\xe2\x80\x8b", "\xe2\x80\xaf",
                                                       "\xe3\x80\x80", "\xef\xbb\xbf"};
  for (std::size_t before = 0; before != cell.size();) {
    before = cell.size();
    cell = trim(cell);
    for (const std::string_view space : kSpaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

std::optional<CsvRecord> parse_csv_record(std::string_view text, char separator,
                                          LoneQuote lone_quote) {
  CsvRecord record;
  for (std::size_t at = 0;; ++at) {
    while (at < text.size() && text[at] != separator && (text[at] == ' ' || text[at] == '\t')) ++at;
    std::string cell;
    const bool is_quoted =
        text.substr(at).starts_with('"') &&
        (lone_quote == LoneQuote::opens_a_cell || !ends_a_cell(text.substr(at + 1), separator));
    if (is_quoted && !read_quoted(text, at, cell)) return std::nullopt;
    const auto line_ends = static_cast<std::size_t>(std::ranges::count(cell, '\n'));
    const std::size_t start = at;
    while (at < text.size() && text[at] != separator && text[at] != '\n') ++at;
    const std::string_view rest = text.substr(start, at - start);
    // A stray quote was closed by the opening quote of a later row, and would swallow those
    // between.
    if (line_ends > 0 && !trim(rest).empty()) return std::nullopt;
    record.lines += line_ends;
    record.cells.emplace_back(trim_cell(cell.append(rest)));
    if (at == text.size() || text[at] == '\n') {
      record.size = std::min(at + 1, text.size());
      return record;
    }
  }
}

std::string unguarded(std::string cell) {
  if (cell.starts_with('\'') && needs_guard(cell)) return cell.substr(1);
  if (cell.size() >= 3 && cell.starts_with("=\"") && cell.find('"', 2) == cell.size() - 1) {
    return cell.substr(2, cell.size() - 3);
  }
  return cell;
}

void write_sheet_row(os::Output& out, const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != &cells.front()) line += ',';
    // Spreadsheets in other countries split at the other separators.
    const bool quoted = cell.find_first_of(",;|\"\t\r\n") != std::string::npos;
    if (quoted) line += '"';
    if (needs_guard(cell)) line += '\'';
    for (const char byte : cell) line.append(byte == '"' ? 2 : 1, byte);
    if (quoted) line += '"';
  }
  out.write(line += '\n');
}

}  // namespace ibwarden::text
