#include "ibwarden/text/json_stream.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ibwarden::text {
namespace {

constexpr const char* kRestoreIt = "restore the file from a copy, or make it again";

// Finds where a value ends. Whether it is valid is left to the parser.
class ValueScanner {
 public:
  // True if the value ends before `c`.
  bool ends_before(char c) {
    if (in_string_) {
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
      return false;
    }
    if (c == '"') in_string_ = true;
    if (c == '{' || c == '[') ++depth_;
    if (c == '}' || c == ']') return depth_-- == 0;
    return depth_ == 0 && (c == ',' || c == ':');
  }

 private:
  long depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

class ObjectStream {
 public:
  using Take = std::function<void(const std::string&, const Json&)>;

  ObjectStream(os::TextInput& input, const Take& take)
      : input_(input), take_(take), place_{input.name(), 1} {}

  void read() {
    expect('{');
    if (!accept('}')) {
      do read_member();
      while (accept(','));
      expect('}');
    }
    if (next() != 0) throw Error(place_, "more follows the end of the JSON", "keep one document");
  }

 private:
  void read_member() {
    if (next() != '"') expect('"');
    const std::string key = read_value().as_string();
    expect(':');
    if (!accept('[')) return read_piece(key);
    if (accept(']')) return;
    do read_piece(key);
    while (accept(','));
    expect(']');
  }

  void read_piece(const std::string& key) {
    next();
    const std::size_t line = place_.line;
    const Json piece = read_value();
    try {
      take_(key, piece);
    } catch (const Error& error) {
      const Problem& problem = error.problems().front();
      if (!problem.where.file.empty()) throw;
      throw Error({place_.file, line}, fmt::format("in \"{}\": {}", key, problem.cause),
                  problem.remedy.empty() ? kRestoreIt : problem.remedy);
    }
  }

  Json read_value() {
    ValueScanner scanner;
    std::string_view text = input_.peek(1);
    std::size_t length = 0;
    for (; length < text.size() && !scanner.ends_before(text[length]); ++length) {
      if (length == kLargestJsonPiece) {
        throw Error(place_, fmt::format("a record is larger than {} MiB", length / os::kMiB),
                    kRestoreIt);
      }
      if (length + 1 == text.size()) text = input_.peek(length + 2);
    }
    if (length == text.size()) throw cut_short();
    Json value = parse_json(text.substr(0, length), place_);
    skip(text.substr(0, length));
    return value;
  }

  // The next character that is not white space, or 0 at the end.
  char next() {
    for (std::string_view text = input_.peek(1); !text.empty(); text = input_.peek(1)) {
      const std::size_t blanks = std::min(text.find_first_not_of(" \n\t"), text.size());
      skip(text.substr(0, blanks));
      if (blanks < text.size()) return text[blanks];
    }
    return 0;
  }

  bool accept(char wanted) {
    if (next() != wanted) return false;
    input_.consume(1);
    return true;
  }

  void expect(char wanted) {
    if (accept(wanted)) return;
    if (input_.peek(1).empty()) throw cut_short();
    throw Error(place_, fmt::format("not valid JSON (expected '{}')", wanted), kRestoreIt);
  }

  void skip(std::string_view text) {
    place_.line += std::ranges::count(text, '\n');
    input_.consume(text.size());
  }

  Error cut_short() const { return {place_, "the JSON is cut short", kRestoreIt}; }

  os::TextInput& input_;
  const Take& take_;
  FilePlace place_;
};

}  // namespace

void stream_json_object(os::TextInput& input,
                        const std::function<void(const std::string&, const Json&)>& take) {
  ObjectStream(input, take).read();
}

}  // namespace ibwarden::text
