#include "policy_values.hpp"

#include <algorithm>

#include "c_reading.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::opensm {

PolicyValues::PolicyValues(std::string file, std::string_view bytes, Surprises& surprises)
    : file_(std::move(file)),
      bytes_(bytes),
      surprises_(surprises),
      lexer_(bytes),
      token_(lexer_.next()) {}

void PolicyValues::take() {
  taken_ = token_;
  token_ = lexer_.next();
}

bool PolicyValues::accept(std::string_view word) {
  if (token_.kind == PolicyToken::Kind::text || token_.text != word) return false;
  take();
  return true;
}

void PolicyValues::expect(std::string_view word) {
  if (!accept(word)) unexpected(cited(word));
}

std::uint64_t PolicyValues::number() {
  if (token_.kind != PolicyToken::Kind::number) unexpected("a number");
  const CNumber found = c_number(token_.text);
  take();
  if (found.octal) {
    say(Oddity::octal,
        fmt::format("a number with a leading 0 is octal, so {} is {}", cited(taken_.text),
                    found.value),
        "remove the leading zeros, or write 0x for hexadecimal");
  }
  return found.value;
}

Ranges PolicyValues::ranges_as_written() {
  Ranges list;
  do {
    const std::uint64_t first = number();
    std::uint64_t last = first;
    bool blank = token_.after_blank;
    if (accept("-")) {
      blank = blank || token_.after_blank;
      last = number();
      if (blank) {
        say(Oddity::blank_in_range,
            fmt::format("OpenSM skips the blank, and reads the whole range from {:#x} to {:#x}",
                        std::min(first, last), std::max(first, last)),
            "remove the blank, or write a comma if two values were meant");
      }
    }
    list.push_back({first, last});
  } while (accept(","));
  return list;
}

Ranges PolicyValues::ranges() { return merged(ranges_as_written()); }

Ranges PolicyValues::pkeys() {
  Ranges list = ranges_as_written();
  for (Range& range : list) range = {base_pkey(range.first), base_pkey(range.last)};
  return merged(std::move(list));
}

std::string PolicyValues::name() {
  constexpr std::size_t kLongestText = 10'239;
  if (token_.kind != PolicyToken::Kind::text) unexpected("a name");
  const bool description = taken_.text == "use:";
  const std::size_t line = token_.line;
  std::string joined;
  bool glued = false;
  while (token_.kind == PolicyToken::Kind::text) {
    glued = glued || (!joined.empty() && token_.after_blank && !description) || token_.line != line;
    joined += token_.text.substr(0, token_.text.find('\0'));
    take();
    if (joined.size() > kLongestText) fail("this text overruns OpenSM's buffer", "shorten it");
  }
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  joined.erase(joined.find_last_not_of(kSpace) + 1).erase(0, joined.find_first_not_of(kSpace));
  if (glued) {
    say(Oddity::joined_text,
        fmt::format("OpenSM drops blanks and line ends here, and reads one text: {}",
                    cited(joined)),
        taken_.line == line ? "put the name in double quotes"
                            : "check the spelling of the keyword on this line");
  }
  return joined;
}

std::vector<std::string> PolicyValues::names() {
  std::vector<std::string> list{name()};
  while (accept(",")) list.push_back(name());
  return list;
}

std::string_view PolicyValues::word_at(std::size_t offset) const {
  const std::string_view rest = bytes_.substr(offset);
  return rest.substr(0, rest.find_first_of(" \t\r\n", 1));
}

void PolicyValues::unexpected(std::string_view wanted) const {
  const auto reject = [&](std::string cause, std::string remedy) {
    return Error({file_, token_.line}, std::move(cause), std::move(remedy));
  };
  if (at_end()) {
    throw Error(place(), fmt::format("the file ends where OpenSM expects {}", wanted),
                "complete it");
  }
  if (token_.offset == 0 && has_byte_order_mark(bytes_)) {
    throw reject("it starts with a byte-order mark", "save it as UTF-8 without one");
  }
  if (token_.text == "\r") {
    throw reject("OpenSM takes a carriage return (CRLF) for text", "save it with Unix line ends");
  }
  if (token_.text == "#") {
    throw reject("the last line is a comment with no line end", "end the file with a newline");
  }
  if (taken_.kind == PolicyToken::Kind::number && token_.after_blank &&
      std::isxdigit(bytes_[token_.offset] & 0xff) != 0 &&
      token_.kind != PolicyToken::Kind::keyword) {
    throw reject(fmt::format("there is a blank between {} and {}", cited(taken_.text),
                             cited(word_at(token_.offset))),
                 "remove the blank, or put a dash or a comma there");
  }
  if (taken_.kind == PolicyToken::Kind::text && token_.kind == PolicyToken::Kind::keyword &&
      taken_.line == token_.line && !token_.after_blank) {
    throw reject(fmt::format("OpenSM finds its keyword {} inside a word", cited(token_.text)),
                 "put the name in double quotes, or check the spelling");
  }
  throw reject(
      fmt::format("OpenSM finds {} where it expects {}", cited(word_at(token_.offset)), wanted),
      "check the spelling and the nesting; keywords are in lower case");
}

void PolicyValues::fail(std::string cause, std::string remedy) const {
  throw Error(place(), std::move(cause), std::move(remedy));
}

void PolicyValues::say(Oddity kind, std::string message, std::string remedy) {
  note(surprises_, {kind, place(), "", std::move(message), std::move(remedy)});
}

Ranges merged(Ranges ranges) {
  for (Range& range : ranges) {
    if (range.first > range.last) std::swap(range.first, range.last);
  }
  std::ranges::sort(ranges);
  Ranges result;
  for (const Range& range : ranges) {
    if (!result.empty() && (range.first == 0 || range.first - 1 <= result.back().last)) {
      result.back().last = std::max(result.back().last, range.last);
    } else {
      result.push_back(range);
    }
  }
  return result;
}

bool contains(const Ranges& ranges, std::uint64_t value) {
  const auto found = std::ranges::lower_bound(ranges, value, {}, &Range::last);
  return found != ranges.end() && found->first <= value;
}

}  // namespace ibwarden::qos::opensm
