#include "option_lines.hpp"

#include <algorithm>
#include <map>

#include "c_reading.hpp"
#include "keys.hpp"

namespace ibwarden::qos::opensm {
namespace {

constexpr std::size_t kLongestOptionLine = 1022;

std::string_view bare_value(std::string_view value) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  value.remove_prefix(std::min(value.size(), value.find_first_not_of(kSpace)));
  value = value.substr(0, value.find_last_not_of(kSpace) + 1);
  if ((value.starts_with('"') || value.starts_with('\'')) && value.back() == value.front()) {
    return value.size() == 1 ? std::string_view() : value.substr(1, value.size() - 2);
  }
  return value;
}

std::optional<OptionLine> option_line(const Piece& piece) {
  constexpr std::string_view kBetween = " \t\n";
  std::string_view text = piece.bytes.substr(0, piece.bytes.find_first_of({"#\0", 2}));
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBetween)));
  const std::string_view key = text.substr(0, text.find_first_of(kBetween));
  if (key.empty() || key == "\r") return std::nullopt;
  return OptionLine{std::string(key), std::string(bare_value(text.substr(key.size()))), piece.line};
}

void note_foreign_key(Options& options, const OptionLine& line) {
  const FilePlace where{options.file, line.line};
  const KeyKind kind = kind_of_key(line.key);
  if (kind == KeyKind::vendor) {
    options.is_nvidias = true;
    note(options.surprises, {Oddity::vendor_key, where, line.key,
                             fmt::format("only NVIDIA's OpenSM reads {}", line.key),
                             "keep it if that is the OpenSM that you run"});
  }
  if (kind != KeyKind::unknown || is_full(options.surprises)) return;
  // What follows a '=' is a value, and may be a secret.
  const std::string key = line.key.substr(0, line.key.find_first_of("=:\r"));
  const auto meant = nearest_key(key);
  std::string message = fmt::format("OpenSM has no key {}, and ignores the line", cited(key));
  std::string remedy = meant ? fmt::format("did you mean '{}'?", *meant) : "remove the line";
  if (kind_of_key(key) != KeyKind::unknown) {
    message = fmt::format("OpenSM ignores the line, since no blank follows {}", key);
    remedy = "put only blanks between the key and its value";
  }
  note(options.surprises, {Oddity::unknown_key, where, key, std::move(message), std::move(remedy)});
}

void note_encoding(Options& options, std::string_view bytes) {
  if (has_byte_order_mark(bytes)) {
    note(options.surprises,
         {Oddity::byte_order_mark,
          {options.file, 1},
          "",
          bytes.starts_with("\xef")
              ? "the file starts with a byte-order mark, so OpenSM ignores a key on the first line"
              : "the file is UTF-16, in which OpenSM finds no key",
          "save it as UTF-8 without a byte-order mark"});
  }
  if (const std::size_t line = line_of_carriage_return(bytes)) {
    note(options.surprises,
         {Oddity::carriage_return,
          {options.file, line},
          "",
          bytes.find("\r\n") == std::string_view::npos
              ? "a carriage return alone does not end a line, so OpenSM misses the keys after it"
              : "lines end in CRLF, which OpenSM accepts in this file, but not in its other files",
          "save it with Unix line ends"});
  }
}

}  // namespace

void split_option_lines(std::string_view bytes, Options& options) {
  note_encoding(options, bytes);
  LinePieces pieces(bytes, kLongestOptionLine);
  for (Piece piece; pieces.next(piece);) {
    auto line = option_line(piece);
    if (!line) continue;
    if (piece.continuation) {
      note(options.surprises,
           {Oddity::long_line,
            {options.file, piece.line},
            "",
            "OpenSM cuts this line after 1,022 bytes, and reads the rest as a line of its own",
            "shorten the line"});
    } else if (piece.line > 1 || !has_byte_order_mark(bytes)) {
      note_foreign_key(options, *line);
    }
    options.lines.push_back(std::move(*line));
  }
}

void note_repeated_keys(Options& options, const std::set<const OptionLine*>& ignored) {
  std::map<std::string_view, const OptionLine*> last;
  for (const OptionLine& line : options.lines) {
    if (!ignored.contains(&line) && line.line != 0) last[line.key] = &line;
  }
  for (const OptionLine& line : options.lines) {
    const bool one_for_each_sl = line.key.starts_with("cc_ca_cong_setting_ccti_") ||
                                 line.key == "cc_ca_cong_setting_trigger_threshold";
    if (ignored.contains(&line) || line.line == 0 || one_for_each_sl) continue;
    const OptionLine& winner = *last.at(line.key);
    if (winner.value == line.value || kind_of_key(line.key) == KeyKind::unknown) continue;
    note(options.surprises,
         {Oddity::repeated_key,
          {options.file, line.line},
          line.key,
          fmt::format("{} is set again on line {}, which wins", line.key, winner.line),
          "keep one of the lines"});
  }
}

}  // namespace ibwarden::qos::opensm
