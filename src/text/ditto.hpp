#pragma once

#include "csv.hpp"

// People write a ditto mark for "as above". To CSV it is a quote that opens a cell, and the next
// one closes that cell, with all the rows between them in it.
namespace ibwarden::text {

struct RowShape {
  char separator = ',';
  std::size_t cells = 0;         // of the headings
  std::size_t wanted_cells = 0;  // up to the last column that is read
};

// As parse_csv_record(), but with lone quotes as ditto marks where that gives rows of this shape.
// Also returns nothing if a quoted cell would swallow such rows.
std::optional<CsvRecord> parse_row(std::string_view text, const RowShape& shape);

// Puts the cell above in the place of each ditto mark.
void repeat_dittos(std::vector<std::string>& cells, const std::vector<std::string>& above);

}  // namespace ibwarden::text
