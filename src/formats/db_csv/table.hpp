#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ibwarden::formats::db_csv {

// Where a heading is, if the file has it.
using Column = std::optional<std::size_t>;

// The headings of one section, and its current row. A row may hold an M_Key, so no message quotes a
// row.
class Table {
 public:
  explicit Table(std::string_view headings);

  // In any letter case, since sections differ in that.
  Column find(std::string_view heading) const;
  // Like find(), but adds a heading that is not there to missing().
  Column require(std::string_view heading);
  const std::vector<std::string>& missing() const { return missing_; }

  // False unless the row has one cell to each heading. The line must outlast the row's use.
  bool read_row(std::string_view line, std::size_t line_number);
  std::size_t line() const { return line_; }

  std::string words(Column column) const;
  // These return nothing for N/A, or for any other cell that is not a valid number.
  std::optional<std::uint64_t> number(Column column, std::uint64_t most = UINT64_MAX) const;
  std::optional<std::uint64_t> hex(Column column) const;

 private:
  void split(std::string_view line);
  std::string_view cell(Column column) const;

  char separator_ = ',';
  std::vector<std::string> headings_;
  std::vector<std::string> missing_;
  std::vector<std::string_view> cells_;
  std::size_t line_ = 0;
};

}  // namespace ibwarden::formats::db_csv
