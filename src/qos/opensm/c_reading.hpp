#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/opensm/surprise.hpp"

// What the C library makes of text, since OpenSM leaves its reading to that.
namespace ibwarden::qos::opensm {

struct CNumber {
  std::uint64_t value = 0;
  std::size_t length = 0;  // with the blanks before it; 0 if there is no number
  bool octal = false;      // and so not what it looks like
};

// strtoul() in base 0: a minus sign wraps, and an overflow saturates.
CNumber c_number(std::string_view text);

struct Piece {
  std::string_view bytes;  // with the line's end, if it fitted
  std::size_t line = 0;
  bool continuation = false;
};

// fgets(), which hands a line of more than `longest` bytes over in pieces.
class LinePieces {
 public:
  LinePieces(std::string_view bytes, std::size_t longest) : rest_(bytes), longest_(longest) {}

  bool next(Piece& piece);

 private:
  std::string_view rest_;
  std::size_t longest_;
  std::size_t line_ = 0;
  bool inside_line_ = false;
};

// Adds a surprise, unless there are already more than anyone would read.
void note(Surprises& surprises, Surprise surprise);
bool is_full(const Surprises& surprises);

bool has_byte_order_mark(std::string_view bytes);
// The line of the first carriage return, or 0.
std::size_t line_of_carriage_return(std::string_view bytes);
// Users' text in a message: in quotes, and cut if it is long.
std::string cited(std::string_view text);

}  // namespace ibwarden::qos::opensm
