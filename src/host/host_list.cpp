#include "ibwarden/fabric/host_list.hpp"

#include "ibwarden/host/cluster.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::host {
namespace {

void expand(const std::string& word, const FilePlace& where, std::vector<std::string>& hosts) {
  try {
    expand_host_list(word, [&](const std::string& name) {
      if (hosts.size() == kMostHosts) throw too_many_hosts();
      os::check_host_name(name);
      hosts.push_back(name);
    });
  } catch (const Error& error) {
    throw Error(where, error.problems().front().cause, error.problems().front().remedy);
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
