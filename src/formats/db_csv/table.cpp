#include "table.hpp"

#include <algorithm>

#include "ibwarden/text/sheet.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::formats::db_csv {
namespace {

bool is_quoted(std::string_view cell) {
  return cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"');
}

std::string_view unquoted(std::string_view cell) {
  return is_quoted(cell) ? cell.substr(1, cell.size() - 2) : cell;
}

// Quotes inside a description are not always doubled, so only a quote before a separator closes the
// cell.
std::size_t end_of_cell(std::string_view line, char separator) {
  std::size_t end = line.find(separator);
  if (!text::trim(line.substr(0, end)).starts_with('"')) return end;
  while (end != std::string_view::npos && !is_quoted(text::trim(line.substr(0, end)))) {
    end = line.find(separator, end + 1);
  }
  return end;
}

}  // namespace

Table::Table(std::string_view headings) {
  // A spreadsheet may have saved the file with its own separator.
  if (const std::size_t first = headings.find_first_of(",;\t|"); first != std::string_view::npos) {
    separator_ = headings[first];
  }
  split(headings);
  while (!cells_.empty() && unquoted(cells_.back()).empty()) cells_.pop_back();
  for (const std::string_view heading : cells_) headings_.push_back(text::lower(unquoted(heading)));
  cells_.clear();
}

Column Table::find(std::string_view heading) const {
  const auto found = std::ranges::find(headings_, text::lower(heading));
  return found == headings_.end() ? Column() : found - headings_.begin();
}

Column Table::require(std::string_view heading) {
  const Column column = find(heading);
  if (!column) missing_.emplace_back(heading);
  return column;
}

void Table::split(std::string_view line) {
  cells_.clear();
  for (std::size_t end = 0; end != std::string_view::npos; line.remove_prefix(end + 1)) {
    end = end_of_cell(line, separator_);
    cells_.push_back(line.substr(0, end));
  }
  for (std::string_view& each : cells_) {
    const bool is_bare = !each.empty() && each.front() > ' ' && each.back() > ' ' &&
                         each.front() <= '~' && each.back() <= '~';
    if (!is_bare) each = text::trim_cell(each);
  }
}

bool Table::read_row(std::string_view line, std::size_t line_number) {
  line_ = line_number;
  split(line);
  while (cells_.size() > headings_.size() && unquoted(cells_.back()).empty()) cells_.pop_back();
  return cells_.size() == headings_.size();
}

std::string_view Table::cell(Column column) const {
  return column ? unquoted(cells_.at(*column)) : std::string_view();
}

std::string Table::words(Column column) const {
  std::string words(cell(column));
  for (std::size_t at = 0; (at = words.find("\"\"", at)) != std::string::npos; ++at) {
    words.erase(at, 1);
  }
  return words;
}

std::optional<std::uint64_t> Table::number(Column column, std::uint64_t most) const {
  const auto value = text::parse_unsigned(cell(column));
  return value && *value <= most ? value : std::nullopt;
}

std::optional<std::uint64_t> Table::hex(Column column) const {
  return text::parse_hex(cell(column));
}

}  // namespace ibwarden::formats::db_csv
