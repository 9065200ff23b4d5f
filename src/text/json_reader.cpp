#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <cstring>
#include <iterator>

#include "ibwarden/text/fields.hpp"
#include "ibwarden/text/json_stream.hpp"

namespace ibwarden::text {
namespace {

constexpr const char* kRestoreIt = "restore the file from a copy, or make it again";
constexpr std::size_t kDeepestJson = 32;

// A text or a file as a stream for RapidJSON, which gives the members their names.
class JsonSource {
 public:
  using Ch = char;

  JsonSource(std::string_view text, std::string name) : place_{std::move(name), 1} { show(text); }
  explicit JsonSource(os::TextInput& input) : input_(&input), place_{input.name(), 1} {
    show(input.peek(1));
  }

  char Peek() const { return *next_; }
  [[gnu::always_inline]] char Take() {
    const char taken = *next_;
    if (++next_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const { return before_ + (next_ - begin_); }
  // These serve only for parsing in place.
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }

  bool ended() const { return ended_; }

  const FilePlace& place() {
    while (const void* line_end = std::memchr(counted_, '\n', next_ - counted_)) {
      counted_ = static_cast<const char*>(line_end) + 1;
      ++place_.line;
    }
    counted_ = next_;
    return place_;
  }

  // The file may be large, but the size of each piece is limited.
  void end_piece() {
    limit_piece();
    piece_start_ = Tell();
  }

 private:
  void show(std::string_view text) {
    ended_ = text.empty();
    static constexpr char kEnd = '\0';  // RapidJSON stops at a zero
    if (ended_) text = {&kEnd, 1};
    begin_ = counted_ = next_ = text.data();
    end_ = begin_ + text.size();
  }

  [[gnu::noinline]] void refill() {
    place();
    if (input_ == nullptr || ended_) return show({});
    limit_piece();
    before_ = Tell();
    input_->consume(end_ - begin_);
    show(input_->peek(1));
  }

  void limit_piece() {
    if (Tell() - piece_start_ <= kLargestJsonPiece) return;
    throw Error(place(),
                fmt::format("a record is larger than {} MiB", kLargestJsonPiece / os::kMiB),
                kRestoreIt);
  }

  os::TextInput* input_ = nullptr;
  FilePlace place_;
  const char* begin_ = nullptr;
  const char* counted_ = nullptr;  // the lines before this are in place_
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t before_ = 0;  // bytes before begin_
  std::size_t piece_start_ = 0;
  bool ended_ = false;
};

// Makes values of RapidJSON's events. With `take`, it hands the pieces of an object over as they
// are complete, and never makes the object, or the arrays that are its members.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  explicit JsonBuilder(JsonSource& source, const TakeJsonPiece* take = nullptr)
      : source_(source), take_(take) {}

  Json root() { return std::move(values_.back()); }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON's handlers work so
  bool Null() { return add_scalar(nullptr); }
  bool Bool(bool flag) { return add_scalar(flag); }
  bool String(const char* text, std::size_t length, bool) {
    return add_scalar(std::string_view(text, length));
  }
  // RapidJSON's own conversion does not always give the nearest double.
  bool RawNumber(const char* text, std::size_t length, bool) {
    const std::string_view digits(text, length);
    return add_as<std::uint64_t>(digits) || add_as<std::int64_t>(digits) || add_as<double>(digits);
  }

  bool Key(const char* text, std::size_t length, bool) {
    if (between_pieces()) keys_.clear();
    keys_.emplace_back(text, length);
    return true;
  }

  bool StartObject() { return open(take_ != nullptr && unmade_ == 0); }
  bool StartArray() { return open(between_pieces() && unmade_ == 1); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  bool EndObject(std::size_t count) {
    if (!close()) return true;
    Json::Object members;
    members.reserve(count);
    for (std::size_t left = count; left > 0; --left) {
      members.emplace_back(std::move(keys_[keys_.size() - left]),
                           std::move(values_[values_.size() - left]));
    }
    keys_.resize(keys_.size() - count);
    values_.resize(values_.size() - count);
    return add(std::move(members));
  }

  bool EndArray(std::ptrdiff_t count) {
    if (!close()) return true;
    Json::Array items(std::move_iterator(values_.end() - count), std::move_iterator(values_.end()));
    values_.resize(values_.size() - items.size());
    return add(std::move(items));
  }

 private:
  bool between_pieces() const { return take_ != nullptr && depth_ == 0; }

  bool open(bool stays_unmade) {
    if (stays_unmade) {
      ++unmade_;
      return true;
    }
    if (between_pieces()) begin_piece();
    if (++depth_ <= kDeepestJson) return true;
    throw Error(source_.place(), fmt::format("the JSON is nested more than {} deep", kDeepestJson),
                kRestoreIt);
  }

  // Returns whether the array or object that ends here should be built as a value.
  bool close() {
    const bool is_made = depth_ != 0;
    --(is_made ? depth_ : unmade_);
    return is_made;
  }

  template <typename Number>
  bool add_as(std::string_view digits) {
    Number number{};
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc() && end == digits.end() && add_scalar(number);
  }

  template <typename T>
  bool add_scalar(T value) {
    if (between_pieces()) begin_piece();
    return add(value);
  }

  template <typename T>
  bool add(T&& value) {
    values_.emplace_back(std::forward<T>(value));
    if (between_pieces()) hand_over();
    return true;
  }

  void begin_piece() {
    if (unmade_ == 0) throw Error(source_.place(), "the JSON is not an object", kRestoreIt);
    piece_line_ = source_.place().line;
  }

  void hand_over() {
    source_.end_piece();
    try {
      (*take_)(keys_.front(), values_.back());
    } catch (const Error& error) {
      if (!error.problems().front().where.file.empty()) throw;
      const Problem problem = MemberError(keys_.front(), error).problems().front();
      throw Error({source_.place().file, piece_line_}, problem.cause,
                  problem.remedy.empty() ? kRestoreIt : problem.remedy);
    }
    values_.clear();
  }

  JsonSource& source_;
  const TakeJsonPiece* take_;
  // The keys and values of the arrays and objects that are still open.
  std::vector<std::string> keys_;
  std::vector<Json> values_;
  std::size_t unmade_ = 0;  // the open levels around the piece
  std::size_t depth_ = 0;   // and those inside it
  std::size_t piece_line_ = 0;
};

void run_parser(JsonSource& source, JsonBuilder& builder) {
  constexpr unsigned kFlags =
      rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  rapidjson::ParseErrorCode code = rapidjson::Reader().Parse<kFlags>(source, builder).Code();
  if (code == rapidjson::kParseErrorNone && source.ended()) return;
  if (code == rapidjson::kParseErrorNone || code == rapidjson::kParseErrorDocumentRootNotSingular) {
    throw Error(source.place(), "more follows the end of the JSON",
                "keep only one JSON document in the file");
  }
  // The builder declines only a number that no double can hold.
  if (code == rapidjson::kParseErrorTermination) code = rapidjson::kParseErrorNumberTooBig;
  if (source.ended()) throw Error(source.place(), "the JSON is cut short", kRestoreIt);
  throw Error(source.place(), fmt::format("not valid JSON ({})", rapidjson::GetParseError_En(code)),
              kRestoreIt);
}

}  // namespace

Json parse_json(std::string_view text, const FilePlace& where) {
  JsonSource source(text, where.file);
  JsonBuilder builder(source);
  run_parser(source, builder);
  return builder.root();
}

void stream_json_object(os::TextInput& input, const TakeJsonPiece& take) {
  JsonSource source(input);
  JsonBuilder builder(source, &take);
  run_parser(source, builder);
}

}  // namespace ibwarden::text
