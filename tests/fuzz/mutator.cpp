// Random bytes seldom get past the syntax of JSON or YAML, so half of the mutations keep it: they
// change one number or word, or repeat or drop a line.
#include <algorithm>
#include <array>
#include <cctype>
#include <random>
#include <string>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace {

constexpr std::array kAwkwardWords = {"0",
                                      "1",
                                      "2",
                                      "15",
                                      "16",
                                      "64",
                                      "254",
                                      "255",
                                      "256",
                                      "49152",
                                      "65535",
                                      "65536",
                                      "-1",
                                      "0.5",
                                      "1e-9",
                                      "1e308",
                                      "2147483648",
                                      "4294967295",
                                      "null",
                                      "true",
                                      "9223372036854775807",
                                      "false",
                                      "[]",
                                      "<fuzz>",
                                      "\x1b\xff",
                                      "18446744073709551615"};

struct Piece {
  std::size_t start = 0;
  std::size_t size = 0;
};

// The run of bytes that `belongs` accepts, at or after a random place.
template <typename Belongs>
Piece random_piece(const std::string& text, std::minstd_rand& random, Belongs belongs) {
  const auto place = static_cast<std::ptrdiff_t>(random() % text.size());
  auto first = std::find_if(text.begin() + place, text.end(), belongs);
  const auto last = std::find_if_not(first, text.end(), belongs);
  while (first != text.begin() && belongs(first[-1])) --first;
  return {static_cast<std::size_t>(first - text.begin()), static_cast<std::size_t>(last - first)};
}

void mutate_text(std::string& text, std::minstd_rand& random) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const auto in_line = [](char c) { return c != '\n'; };
  const unsigned kind = random() % 8;
  if (kind < 6) {
    const Piece word = random_piece(text, random, in_word);
    const Piece other = random_piece(text, random, in_word);
    text.replace(word.start, word.size,
                 kind < 4 ? kAwkwardWords.at(random() % kAwkwardWords.size())
                          : text.substr(other.start, other.size));
    return;
  }
  const Piece line = random_piece(text, random, in_line);
  if (kind == 6) {
    text.erase(line.start, line.size + 1);
  } else {
    text.insert(random_piece(text, random, in_line).start, text.substr(line.start, line.size + 1));
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string text(data, size);
  mutate_text(text, random);
  return text.copy(data, most);
}
