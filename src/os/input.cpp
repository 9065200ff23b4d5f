#include "ibwarden/os/input.hpp"

#include <fmt/format.h>

#include <utility>

#include "byte_source.hpp"

namespace ibwarden::os {
namespace {

ByteSource decoded(ByteSource bytes, const std::string& name) {
  return with_unix_line_ends(as_utf8(std::move(bytes), name));
}

std::string drain(const ByteSource& source) {
  std::string all;
  for (std::string piece = source(); !piece.empty(); piece = source()) all += piece;
  return all;
}

}  // namespace

struct TextInput::State {
  std::string name;
  ByteSource source;
  std::string buffer;
  std::size_t start = 0;
  std::size_t line = 0;
  bool ended = false;
};

TextInput::TextInput(std::unique_ptr<State> state) : state_(std::move(state)) {}
TextInput::TextInput(TextInput&&) noexcept = default;
TextInput::~TextInput() = default;

TextInput TextInput::open(const std::string& path, std::size_t limit) {
  const std::string name = display_name(path);
  return TextInput(
      std::make_unique<State>(State{name, decoded(gunzipped_source(path, limit), name)}));
}

TextInput TextInput::from_string(std::string name, std::string bytes) {
  ByteSource once = [bytes = std::move(bytes)]() mutable { return std::exchange(bytes, {}); };
  ByteSource source = decoded(std::move(once), name);
  return TextInput(std::make_unique<State>(State{std::move(name), std::move(source)}));
}

const std::string& TextInput::name() const { return state_->name; }
FilePlace TextInput::place() const { return {state_->name, state_->line}; }
std::size_t TextInput::line_number() const { return state_->line; }
void TextInput::consume(std::size_t bytes) { state_->start += bytes; }

std::string_view TextInput::peek(std::size_t wanted) {
  State& state = *state_;
  while (state.buffer.size() - state.start < wanted && !state.ended) {
    const std::string piece = state.source();
    state.ended = piece.empty();
    state.buffer.erase(0, std::exchange(state.start, 0));
    state.buffer += piece;
  }
  return std::string_view(state.buffer).substr(state.start);
}

std::optional<std::string_view> TextInput::next_line() {
  std::string_view unread = peek(1);
  if (unread.empty()) return std::nullopt;
  ++state_->line;
  std::size_t end = unread.find('\n');
  while (end == std::string_view::npos && !state_->ended && unread.size() <= kLongestLine) {
    const std::size_t searched = unread.size();
    unread = peek(searched + 1);
    end = unread.find('\n', searched);
  }
  const std::string_view line = unread.substr(0, end);
  if (line.size() > kLongestLine) {
    throw Error(place(), fmt::format("the line is longer than {} KiB", kLongestLine / kKiB),
                "check that this is a text file, and the right one");
  }
  consume(line.size() + (end == std::string_view::npos ? 0 : 1));
  return line;
}

std::string read_text(const std::string& path, std::size_t limit) {
  return drain(decoded(gunzipped_source(path, limit), display_name(path)));
}

std::string read_bytes(const std::string& path, std::size_t limit) {
  return drain(file_source(path, limit));
}

}  // namespace ibwarden::os
