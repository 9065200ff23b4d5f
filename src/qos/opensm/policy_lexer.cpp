#include "policy_lexer.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::opensm {
namespace {

using TokenKind = PolicyToken::Kind;

constexpr std::string_view kSectionWords =
    "qos-ulps port-groups port-group qos-setup vlarb-tables vlarb-scope sl2vl-tables sl2vl-scope "
    "qos-levels qos-level qos-match-rules qos-match-rule";
// After these, digits and punctuation are text.
constexpr std::string_view kNameFields =
    "name: port-name: partition: qos-level-name: group: across: across-to: across-from: source: "
    "destination:";
constexpr std::string_view kOtherFields =
    "use: node-type: port-guid: vlarb-high: vlarb-low: vl-high-limit: to: from: sl2vl-table: sl: "
    "mtu-limit: rate-limit: packet-life: path-bits: qos-class: service-id: pkey:";
// Up to the comma or colon, letter case is free in these, as it is in node types.
constexpr std::string_view kUlpWords =
    "default: any,service-id any,pkey any,target-port-guid any,source-port-guid "
    "any,source-target-port-guid sdp: sdp,port-num rds: rds,port-num iser: iser,port-num "
    "srp,target-port-guid ipoib: ipoib,pkey";
constexpr std::string_view kNodeTypeWords = "router ca switch self all";

struct Keyword {
  std::string spelling;
  TokenKind kind = TokenKind::keyword;
  bool any_case = false;
  bool takes_names = false;
};

// By their first letter.
const std::array<std::vector<Keyword>, 256>& policy_keywords() {
  static const auto keywords = [] {
    std::array<std::vector<Keyword>, 256> all;
    const auto add = [&](std::string_view words, const Keyword& pattern) {
      for (const std::string_view word : text::split(words, ' ')) {
        Keyword keyword = pattern;
        keyword.spelling += word;
        all.at(keyword.spelling.front() & 0xff).push_back(keyword);
      }
    };
    add(kSectionWords, {});
    add(kSectionWords, {.spelling = "end-"});
    add(kNameFields, {.takes_names = true});
    add(kOtherFields, {});
    add(kUlpWords, {.any_case = true});
    add(kNodeTypeWords, {.kind = TokenKind::node_type, .any_case = true});
    return all;
  }();
  return keywords;
}

std::size_t run_of(std::string_view characters, std::string_view text, std::size_t from) {
  return std::min(text.size(), text.find_first_not_of(characters, from));
}

// The length that the keyword has at the start of `text`, or 0.
std::size_t keyword_length(const Keyword& keyword, std::string_view text) {
  std::size_t at = 0;
  bool any_case = keyword.any_case;
  for (const char wanted : keyword.spelling) {
    const bool separates = wanted == ':' || wanted == ',';
    if (separates) at = run_of(" \t", text, at);
    if (at == text.size()) return 0;
    if ((any_case ? std::tolower(text[at] & 0xff) : text[at]) != wanted) return 0;
    at = separates ? run_of(" \t", text, at + 1) : at + 1;
    any_case = any_case && !separates;
  }
  return at;
}

std::size_t number_length(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) {
    const std::size_t end = run_of("0123456789abcdefABCDEF", text, 2);
    if (end > 2) return end;
  }
  return run_of("0123456789", text, 0);
}

}  // namespace

PolicyToken PolicyLexer::next() {
  PolicyToken token;
  token.after_blank = skip_space();
  token.offset = at_;
  token.line = line_;
  if (at_ < bytes_.size()) advance(scan(token));
  return token;
}

// Returns whether blanks alone were skipped.
bool PolicyLexer::skip_space() {
  bool only_blanks = false;
  for (bool first = true;; first = false) {
    std::size_t end = run_of(" \t", bytes_, at_);
    const bool ends_line = end < bytes_.size() && bytes_[end] == '\n';
    if (in_description_ && end > at_ && !ends_line) return false;
    only_blanks = first && end > at_;
    // A comment is one only if a line end closes it.
    const bool comment =
        last_line_end_ != std::string_view::npos && end < last_line_end_ && bytes_[end] == '#';
    advance((comment || ends_line ? bytes_.find('\n', end) + 1 : end) - at_);
    if (!comment && !ends_line) return only_blanks;
    in_description_ = in_names_ = in_node_types_ = false;
  }
}

std::size_t PolicyLexer::scan(PolicyToken& token) {
  if (const std::size_t length = scan_keyword(token)) return length;
  const std::string_view rest = bytes_.substr(at_);
  const bool textual = in_description_ || in_names_;
  token.kind = TokenKind::text;
  token.text = rest.substr(0, std::max<std::size_t>(1, run_of(" \t", rest, 0)));
  if (const std::size_t length = number_length(rest)) {
    token.text = rest.substr(0, length);
    if (!textual) token.kind = TokenKind::number;
  } else if (token.text == ",") {
    if (!in_description_) token.kind = TokenKind::mark;
  } else if (token.text == "-" || token.text == ":" || token.text == "*") {
    if (!textual) token.kind = TokenKind::mark;
  } else if (token.text == "\"" && rest.find('"', 1) != std::string_view::npos) {
    token.text = rest.substr(1, rest.find('"', 1) - 1);
    return token.text.size() + 2;
  }
  return token.text.size();
}

std::size_t PolicyLexer::scan_keyword(PolicyToken& token) {
  const std::string_view rest = bytes_.substr(at_);
  const Keyword* best = nullptr;
  std::size_t longest = 0;
  for (const Keyword& keyword : policy_keywords().at(std::tolower(rest.front() & 0xff))) {
    const std::size_t length = keyword_length(keyword, rest);
    if (length > longest) best = &keyword;
    longest = std::max(longest, length);
  }
  if (best == nullptr) return 0;
  if (best->kind == TokenKind::node_type ? !in_node_types_ : in_description_) {
    token.kind = TokenKind::text;
    token.text = rest.substr(0, longest);
    return longest;
  }
  token.kind = best->kind;
  token.text = best->spelling;
  in_description_ = in_description_ || token.text == "use:";
  in_node_types_ = in_node_types_ || token.text == "node-type:";
  in_names_ = in_names_ || best->takes_names;
  return longest;
}

void PolicyLexer::advance(std::size_t count) {
  line_ += static_cast<std::size_t>(std::ranges::count(bytes_.substr(at_, count), '\n'));
  at_ += count;
}

}  // namespace ibwarden::qos::opensm
