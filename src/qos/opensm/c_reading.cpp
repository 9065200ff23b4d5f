#include "c_reading.hpp"

#include <algorithm>
#include <cstdlib>

namespace ibwarden::qos::opensm {

CNumber c_number(std::string_view text) {
  const auto span = text.find_first_not_of(" \t\n\v\f\r+-xX0123456789abcdefABCDEF");
  const std::string candidate(text.substr(0, span));
  char* end = nullptr;
  CNumber found;
  found.value = std::strtoull(candidate.c_str(), &end, 0);
  found.length = static_cast<std::size_t>(end - candidate.c_str());
  const std::uint64_t as_decimal = std::strtoull(candidate.c_str(), nullptr, 10);
  found.octal = as_decimal != 0 && as_decimal != found.value;
  return found;
}

bool LinePieces::next(Piece& piece) {
  if (rest_.empty()) return false;
  if (!inside_line_) ++line_;
  const std::string_view room = rest_.substr(0, longest_);
  const std::size_t end = room.find('\n');
  piece = {end == std::string_view::npos ? room : room.substr(0, end + 1), line_, inside_line_};
  inside_line_ = end == std::string_view::npos;
  rest_.remove_prefix(piece.bytes.size());
  return true;
}

bool is_full(const Surprises& surprises) { return surprises.size() >= 1000; }

void note(Surprises& surprises, Surprise surprise) {
  if (!is_full(surprises)) surprises.push_back(std::move(surprise));
}

bool has_byte_order_mark(std::string_view bytes) {
  return bytes.starts_with("\xef\xbb\xbf") || bytes.starts_with("\xff\xfe") ||
         bytes.starts_with("\xfe\xff");
}

std::size_t line_of_carriage_return(std::string_view bytes) {
  const std::size_t at = bytes.find('\r');
  if (at == std::string_view::npos) return 0;
  return 1 + static_cast<std::size_t>(std::ranges::count(bytes.substr(0, at), '\n'));
}

std::string cited(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  return "'" + std::string(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace ibwarden::qos::opensm
