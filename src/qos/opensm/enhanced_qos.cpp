#include "ibwarden/qos/opensm/enhanced_qos.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <charconv>
#include <map>
#include <set>

#include "c_reading.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::opensm {
namespace {

constexpr std::string_view kRateNames = "BW_NAMES";
constexpr std::string_view kRateRules = "BW_RULES";

// Only digits: no sign, unit or separator.
std::optional<std::uint64_t> plain_number(std::string_view digits, int base = 10) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

// Unlike text::trim(), it leaves a no-break space, which C does not take for a blank.
std::string_view without_c_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

bool is_one_word(std::string_view word) {
  return !word.empty() && word.find_first_of(" \t\r:,") == std::string_view::npos;
}

// Recognises the heading of a section that a later release of NVIDIA's OpenSM may add.
bool looks_like_a_heading(std::string_view line) {
  const auto is_capital = [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; };
  return line.find("BW_") != std::string_view::npos && std::ranges::all_of(line, is_capital);
}

class EnhancedQosReader {
 public:
  explicit EnhancedQosReader(const std::string& file) : where_{file} {}

  EnhancedQos read(std::string_view bytes) && {
    if (!is_plain_text(bytes)) return std::move(result_);
    for (const std::string_view line : text::split(bytes, '\n')) {
      ++where_.line;
      const std::string_view content = without_c_blanks(line.substr(0, line.find('#')));
      if (!content.empty()) read_line(content);
    }
    where_.line = 0;
    for (const std::string_view heading : {kRateNames, kRateRules}) {
      if (headings_.contains(heading)) continue;
      fault(fmt::format("the file has no {} section", heading),
            "write both BW_NAMES and BW_RULES, each on a line of its own, even with no limits");
    }
    return std::move(result_);
  }

 private:
  enum class Section : std::uint8_t { none, names, rules, other };

  bool is_plain_text(std::string_view bytes) {
    if (has_byte_order_mark(bytes) || bytes.find('\0') != std::string_view::npos) {
      fault("the file has a byte-order mark, is UTF-16, or is not text",
            "save it as UTF-8 without a byte-order mark");
      return false;
    }
    if (const std::size_t line = line_of_carriage_return(bytes)) {
      result_.doubts.push_back(
          {{where_.file, line},
           "the file has carriage returns, which OpenSM's other policy files must not have",
           "save it with Unix line ends"});
    }
    return true;
  }

  void read_line(std::string_view line) {
    if (std::ranges::any_of(line, [](unsigned char byte) { return byte > 127; })) {
      doubt("the line has a character that is not ASCII, such as an accent or a no-break space",
            "type it again in plain ASCII");
    }
    if (line == kRateNames || line == kRateRules) {
      section_ = line == kRateNames ? Section::names : Section::rules;
      headings_.emplace(line);
      return;
    }
    if (looks_like_a_heading(line)) {
      section_ = Section::other;
      result_.other_sections.push_back(where_);
    }
    if (section_ == Section::other) return;
    const std::size_t equals = line.find('=');
    const std::string_view left = without_c_blanks(line.substr(0, equals));
    if (section_ == Section::none) {
      fault(fmt::format("{} comes before the first section heading", cited(line)),
            "start the file with BW_NAMES, in capitals");
    } else if (equals == std::string_view::npos || !is_one_word(left)) {
      fault(fmt::format("{} is not one word, then '=' and a value", cited(line)),
            section_ == Section::names ? "write NAME = MEGABITS" : "write GUID = SL:NAME, SL:NAME");
    } else if (section_ == Section::names) {
      read_name(left, without_c_blanks(line.substr(equals + 1)));
    } else {
      read_rule(left, line.substr(equals + 1));
    }
  }

  void read_name(std::string_view name, std::string_view value) {
    const auto megabits = plain_number(value);
    if (!megabits) {
      fault(fmt::format("the rate {} is not a whole number", cited(value)),
            "give it in Mb/s, with no unit; 0 is no limit");
    } else if (c_number(value).octal) {
      doubt(fmt::format("the rate {} may be read as octal", cited(value)),
            "remove the leading zeros");
    }
    if (!rates_.insert_or_assign(std::string(name), megabits.value_or(0)).second) {
      doubt(fmt::format("{} is defined twice", cited(name)), "keep one of the lines");
    }
  }

  void read_rule(std::string_view target, std::string_view items) {
    RateRule rule{.target = std::string(target), .where = where_};
    if (text::lower(target).starts_with("0x")) {
      const auto guid = plain_number(target.substr(2), 16);
      if (!guid) {
        return fault(fmt::format("{} is not a GUID", cited(target)), "write 0x and 16 digits");
      }
      rule.port = Guid{*guid};
    }
    if (!targets_.insert(rule.port ? to_string(*rule.port) : rule.target).second) {
      doubt(fmt::format("{} has a rule already", cited(target)), "put all its SLs on one line");
    }
    std::bitset<kServiceLevels> limited;
    for (const std::string_view item : text::split(items, ',')) {
      const auto limit = read_limit(without_c_blanks(item));
      if (!limit) continue;
      if (limited[number(limit->sl)]) {
        doubt(fmt::format("{} is limited twice in this rule", limit->sl), "keep one of the limits");
      }
      limited.set(number(limit->sl));
      rule.limits.push_back(*limit);
    }
    result_.rules.push_back(std::move(rule));
  }

  std::optional<RateLimit> read_limit(std::string_view item) {
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos) {
      fault(fmt::format("{} is not an SL, then ':' and a name", cited(item)),
            "write SL:NAME, with commas between them");
      return std::nullopt;
    }
    const std::string_view level = without_c_blanks(item.substr(0, colon));
    const std::string_view name = without_c_blanks(item.substr(colon + 1));
    const auto sl = plain_number(level);
    const auto rate = rates_.find(name);
    if (!sl || *sl >= kServiceLevels) {
      fault(fmt::format("{} is not an SL", cited(level)), "use a number from 0 to 15");
    } else if (rate == rates_.end()) {
      fault(fmt::format("{} is not defined above, under BW_NAMES", cited(name)),
            "define it there, or correct its spelling");
    } else {
      return RateLimit{static_cast<ServiceLevel>(*sl), rate->second};
    }
    return std::nullopt;
  }

  static constexpr std::size_t kMostProblems = 20;

  void fault(std::string cause, std::string remedy) {
    if (result_.faults.size() >= kMostProblems) return;
    result_.faults.push_back({where_, std::move(cause), std::move(remedy)});
  }

  void doubt(std::string cause, std::string remedy) {
    if (result_.doubts.size() >= kMostProblems) return;
    result_.doubts.push_back({where_, std::move(cause), std::move(remedy)});
  }

  FilePlace where_;
  Section section_ = Section::none;
  std::set<std::string, std::less<>> headings_;
  std::map<std::string, std::uint64_t, std::less<>> rates_;
  std::set<std::string> targets_;
  EnhancedQos result_;
};

}  // namespace

EnhancedQos parse_enhanced_qos(const std::string& file, std::string_view bytes) {
  return EnhancedQosReader(file).read(bytes);
}

}  // namespace ibwarden::qos::opensm
