#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/os/input.hpp"
#include "ibwarden/os/output.hpp"

// Tables as spreadsheets save them, and as people type them.
namespace ibwarden::text {

// Headings are compared by their letters and digits alone, in any case, so "node_a" is "Node A".
// Columns that share a heading, as in "Device,Port,Device,Port", take it from left to right.
struct SheetColumn {
  std::vector<std::string> headings;  // the best first; the first is also the column's name
  bool required = true;
};
using SheetColumns = std::vector<SheetColumn>;

struct SheetRow {
  std::size_t line = 0;            // where it starts
  std::vector<std::string> cells;  // one to each SheetColumn, trimmed; empty if the file lacks it
};

// A line that is not a row of the table, but may have been meant as a row.
struct SheetAside {
  SheetRow row;  // with one filled cell at most, and none if it is above the headings
  bool above_headings = false;
  std::vector<std::string> words;  // all of its filled cells, by the separator that gives the most
};

// Limits on the lines searched for headings, the length of a row, and the lines in a file.
inline constexpr std::size_t kMostTitleLines = 200;
inline constexpr std::size_t kLongestSheetRow = 64 * os::kKiB;
inline constexpr std::size_t kMostSheetLines = 1'100'000;

// Gives `take` each row below the headings, whose separator (comma, semicolon, tab or bar) is the
// file's. It passes over only what holds no data: titles above the headings, repeated headings,
// rows with nothing in the wanted columns, and comments that start with "#".
// Only the caller can tell a title from a misplaced row. So if `take_aside` is given, it gets the
// lines above the headings, and those that fill fewer than two of the wanted columns.
// Throws Error if a required heading is missing or doubled, or a quote is not closed.
void read_sheet(os::TextInput& input, const SheetColumns& columns,
                const std::function<void(const SheetRow&)>& take,
                const std::function<void(SheetAside)>& take_aside = {});

struct SheetHeading {
  std::size_t position = 0;
  std::string words;
};
using SheetHeadings = std::vector<std::optional<SheetHeading>>;  // one to each SheetColumn

// Returns the headings that read_sheet() would use, without consuming any input.
SheetHeadings find_headings(os::TextInput& input, const SheetColumns& columns);

// Without blanks at its ends, nor the no-break and zero-width spaces that come with pasted text.
std::string_view trim_cell(std::string_view cell);

// One line of CSV. A cell that a spreadsheet would run as a formula gets an apostrophe in front,
// which read_sheet() takes off again.
void write_sheet_row(os::Output& out, const std::vector<std::string>& cells);

}  // namespace ibwarden::text
