#include "ibwarden/host/cluster.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

void add_host(const std::string& name, const FilePlace& where, std::vector<std::string>& hosts) {
  if (hosts.size() == kMostHosts) {
    throw Error(where, "there are more than 16,384 hosts", "check them in several runs");
  }
  try {
    os::check_host_name(name);
  } catch (const Error& error) {
    throw Error(where, error.problems().front().cause, error.problems().front().remedy);
  }
  hosts.push_back(name);
}

std::optional<unsigned> parse_bound(std::string_view digits) {
  if (digits.empty() || digits.size() > 9 ||
      digits.find_first_not_of("0123456789") != digits.npos) {
    return std::nullopt;
  }
  return std::stoul(std::string(digits));
}

void expand(const std::string& word, const FilePlace& where, std::vector<std::string>& hosts) {
  constexpr std::size_t kLongestWord = 4096;
  const std::size_t open = word.find('[');
  const std::size_t close = word.find(']', open);
  if (close == std::string::npos || word.size() > kLongestWord) return add_host(word, where, hosts);
  const std::string ranges = word.substr(open + 1, close - open - 1);
  for (const std::string_view range : text::split(ranges, ',')) {
    const std::string_view low = range.substr(0, range.find('-'));
    const auto first = parse_bound(low);
    const auto last = low == range ? first : parse_bound(range.substr(low.size() + 1));
    if (!first || !last || *first > *last) {
      throw Error(where, fmt::format("'{}' in '{}' is not a range", range, word),
                  "write it as in gpu[01-16,20]");
    }
    for (unsigned i = *first; i <= *last; ++i) {
      expand(fmt::format("{}{:0{}}{}", word.substr(0, open), i, low.size(), word.substr(close + 1)),
             where, hosts);
    }
  }
}

void add_hosts(std::string_view list, const FilePlace& where, std::vector<std::string>& hosts) {
  std::string word;
  bool in_brackets = false;
  for (const char letter : std::string(list) + " ") {
    in_brackets = letter == '[' || (in_brackets && letter != ']');
    if (letter != ' ' && letter != '\t' && letter != '\n' && (letter != ',' || in_brackets)) {
      word += letter;
      continue;
    }
    if (!word.empty() && word.find("slots=") == std::string::npos) expand(word, where, hosts);
    word.clear();
  }
}

}  // namespace

std::vector<std::string> parse_host_list(std::string_view text, const FilePlace& where) {
  std::vector<std::string> hosts;
  add_hosts(text, where, hosts);
  if (hosts.empty()) throw Error(where, "the list names no host", "write it as in gpu[01-16],head");
  return hosts;
}

std::vector<std::string> read_host_file(const std::string& path) {
  std::vector<std::string> hosts;
  os::TextInput input = os::TextInput::open(path, 4 * os::kMiB);
  while (const auto line = input.next_line()) {
    add_hosts(line->substr(0, line->find('#')), input.place(), hosts);
  }
  if (hosts.empty()) throw Error({path}, "the file names no host", "write one on each line");
  return hosts;
}

}  // namespace ibwarden::host
