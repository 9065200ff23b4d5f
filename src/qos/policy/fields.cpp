#include "policy/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::qos::yaml {
namespace {

constexpr std::size_t kMostProblems = 200;
constexpr std::size_t kLongestText = 80;

std::string in_quotes(std::string_view text) {
  return fmt::format("'{}{}'", text.substr(0, kLongestText),
                     text.size() > kLongestText ? "..." : "");
}

std::string shown(const Value& value) {
  if (value.is_scalar()) return in_quotes(value.text);
  return value.is_list() ? "a list" : value.is_map() ? "a map" : "empty";
}

// "010" is 8 to OpenSM and to YAML 1.1, and 10 to most people. "0002c903..." is hexadecimal.
std::optional<std::uint64_t> plain_number(std::string_view digits) {
  const auto number = text::parse_unsigned(digits);
  const std::string word = text::lower(text::trim(digits));
  const bool ambiguous = word.starts_with('0') && !word.starts_with("0x") && number > 9U;
  return ambiguous ? std::nullopt : number;
}

}  // namespace

void Problems::add(FilePlace where, std::string cause, std::string remedy) {
  found.push_back({std::move(where), std::move(cause), std::move(remedy)});
  if (found.size() < kMostProblems) return;
  found.push_back({{file}, fmt::format("stopped after {} problems", kMostProblems), ""});
  throw Error(std::move(found));
}

void Problems::throw_if_any() {
  std::ranges::stable_sort(found, {}, [](const Problem& problem) {
    return std::pair(problem.where.line, problem.where.column);
  });
  if (!found.empty()) throw Error(std::move(found));
}

std::string folded(std::string_view word) {
  std::string result = text::lower(text::trim(word));
  std::ranges::replace_if(result, [](char c) { return c == '-' || c == ' '; }, '_');
  return result;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  if (const auto meant = text::nearest(text::lower(word.substr(0, kLongestText)), known)) {
    return fmt::format("did you mean '{}'?", *meant);
  }
  return "use " + text::listed(known, "or");
}

Field::Field(Problems& problems, std::string key, const Value* value, FilePlace key_place)
    : problems_(&problems), key_(std::move(key)), value_(value), key_place_(std::move(key_place)) {}

FilePlace Field::place() const {
  // The parser places an empty value at whatever follows it.
  if (value_ == nullptr || value_->kind == Value::Kind::nothing) return key_place_;
  return {problems_->file, value_->line, value_->column};
}

std::string Field::word() const { return value_ != nullptr ? folded(value_->text) : ""; }

std::nullopt_t Field::reject(std::string_view wanted) const {
  problems_->add(place(), fmt::format("{} is {}", key_.substr(0, kLongestText), shown(*value_)),
                 fmt::format("write {}", wanted));
  return std::nullopt;
}

std::optional<std::string> Field::text() const {
  return parsed(
      [](std::string_view given) -> std::optional<std::string> {
        given = text::trim(given);
        if (given.empty() || given.size() > kLongestText || text::printable(given) != given) {
          return std::nullopt;
        }
        return std::string(given);
      },
      fmt::format("one line of 1 to {} printable bytes", kLongestText));
}

std::optional<unsigned> Field::number(unsigned least, unsigned most,
                                      std::string_view prefix) const {
  return parsed(
      [&](std::string_view given) -> std::optional<unsigned> {
        if (text::lower(given).starts_with(prefix)) given.remove_prefix(prefix.size());
        const auto result = plain_number(given);
        if (!result || *result < least || *result > most) return std::nullopt;
        return static_cast<unsigned>(*result);
      },
      fmt::format("a whole number from {} to {}{}", least, most,
                  word().starts_with('0') && word() != "0" ? ", with no leading zero" : ""));
}

std::optional<unsigned> Field::one_of(std::initializer_list<unsigned> allowed) const {
  std::vector<std::string> names;
  for (const unsigned choice : allowed) names.push_back(std::to_string(choice));
  return parsed(
      [&](std::string_view given) -> std::optional<unsigned> {
        for (const unsigned choice : allowed) {
          if (text::parse_size(given) == choice) return choice;
        }
        return std::nullopt;
      },
      text::listed(names, "or"));
}

std::optional<bool> Field::flag() const {
  return parsed(
      [given = word()](std::string_view) -> std::optional<bool> {
        if (given == "true" || given == "yes" || given == "on") return true;
        if (given == "false" || given == "no" || given == "off") return false;
        return std::nullopt;
      },
      "true or false");
}

std::optional<double> Field::percentage() const {
  if (value_ == nullptr) return std::nullopt;
  std::string_view given = text::trim(value_->text);
  const bool has_sign = given.ends_with('%');
  if (has_sign) given.remove_suffix(1);
  const auto percent = text::parse_decimal(given);
  if (!percent || *percent > 100) return reject("a percentage up to 100%, such as 60% or 12.5%");
  if (!has_sign && *percent > 0 && *percent <= 1 && given != "1") {
    return reject(fmt::format("{:g}% or {:g}%, whichever you mean", *percent * 100, *percent));
  }
  return *percent / 100;
}

std::optional<std::chrono::nanoseconds> Field::duration() const {
  return parsed(
      [](std::string_view given) {
        const auto time = text::parse_duration(given);
        return time && time->count() > 0 ? time : std::nullopt;
      },
      "a time with its unit, such as 10us, 250ms or 1s");
}

std::optional<double> Field::bit_rate() const {
  return parsed(
      [](std::string_view given) {
        const auto rate = text::parse_bit_rate(given);
        return rate >= 1 ? rate : std::nullopt;
      },
      "a rate in bits with its unit, such as 200Gbit or 50Mbit");
}

std::optional<std::uint64_t> Field::size(std::uint64_t least, std::uint64_t most) const {
  return parsed(
      [&](std::string_view given) {
        const auto bytes = text::parse_size(given);
        return bytes >= least && bytes <= most ? bytes : std::nullopt;
      },
      fmt::format("a size from {} to {} bytes, such as 4KiB", least, text::with_commas(most)));
}

std::vector<IdRange> Field::ranges(std::uint64_t most) const {
  std::vector<IdRange> all;
  for (const Field& item : words()) {
    const auto ends = text::split(item.value().text, '-');
    const auto first = ends.empty() ? std::nullopt : plain_number(ends.front());
    const auto last = ends.empty() ? std::nullopt : plain_number(ends.back());
    if (first && last && ends.size() <= 2 && *first <= *last && *last <= most) {
      all.push_back({*first, *last});
    } else {
      item.reject(
          fmt::format("a number up to {:#x} or a range FIRST-LAST, with 0x before "
                      "hexadecimal",
                      most));
    }
  }
  return all;
}

std::vector<Field> Field::items() const {
  if (value_ == nullptr) return {};
  if (!value_->is_list()) return {*this};
  std::vector<Field> all;
  all.reserve(value_->items.size());
  for (const Value& item : value_->items) all.emplace_back(*problems_, key_, &item, place());
  return all;
}

std::vector<Field> Field::words() const {
  std::vector<Field> all;
  for (const Field& item : items()) {
    const std::string_view whole = item.value().text;
    if (whole.find(',') == std::string_view::npos) {
      all.push_back(item);
      continue;
    }
    for (const std::string_view piece : text::split(whole, ',')) {
      const auto offset = static_cast<std::size_t>(piece.data() - whole.data());
      Field& part = all.emplace_back(item);
      part.owned_ = std::make_shared<Value>(Value{Value::Kind::scalar,
                                                  std::string(text::trim(piece)),
                                                  {},
                                                  item.value().line,
                                                  item.value().column + offset});
      part.value_ = part.owned_.get();
    }
  }
  return all;
}

std::vector<Field> Field::members() const {
  std::vector<Field> all;
  if (value_ == nullptr || value_->kind == Value::Kind::nothing) return all;
  if (!value_->is_map()) {
    reject("keys with values, as in 'key: value'");
    return all;
  }
  std::vector<Field> inherited;
  std::set<std::string> seen;
  for (std::size_t i = 0; i + 1 < value_->items.size(); i += 2) {
    const Value& name = value_->items[i];
    const Field member(*problems_, name.text, &value_->items[i + 1],
                       {problems_->file, name.line, name.column});
    if (name.text == "<<") {
      for (const Field& parent : member.items()) {
        for (Field& field : parent.members()) inherited.push_back(std::move(field));
      }
    } else if (seen.insert(folded(name.text)).second) {
      all.push_back(member);
    } else {
      problems_->add(member.key_place(), fmt::format("{} is given twice", in_quotes(name.text)),
                     "keep one; if a new item of a list starts here, put '- ' before it");
    }
  }
  for (const Field& field : inherited) {
    if (seen.insert(folded(field.key())).second) all.push_back(field);
  }
  return all;
}

Section::Section(const Field& field, std::string what)
    : problems_(&field.problems()), what_(std::move(what)), members_(field.members()) {}

Field Section::operator[](const std::string& key) {
  if (std::ranges::count(known_, key) == 0) known_.push_back(key);
  for (const Field& member : members_) {
    if (folded(member.key()) == key) return member;
  }
  return {*problems_, key, nullptr};
}

std::vector<Field> Section::take(bool (*wanted)(const Field&)) {
  std::vector<Field> taken;
  std::erase_if(members_, [&](const Field& member) {
    if (std::ranges::count(known_, folded(member.key())) != 0 || !wanted(member)) return false;
    taken.push_back(member);
    return true;
  });
  return taken;
}

bool Section::lacks(const std::string& key) const {
  return std::ranges::none_of(members_, [&](const Field& member) {
    const std::string word =
        folded(member.key().substr(0, std::min(member.key().find_first_of(":="), kLongestText)));
    return word == key || text::nearest(word, known_) == key;
  });
}

bool Section::refuse_unknown_keys() const {
  const std::size_t before = problems_->found.size();
  for (const Field& member : members_) {
    const std::string& key = member.key();
    if (std::ranges::count(known_, folded(key)) != 0) continue;
    const bool joined = key.find_first_of(":=") != std::string::npos;
    problems_->add(
        member.key_place(), fmt::format("unknown key {} in {}", in_quotes(key), what_),
        joined ? "write 'key: value', with a colon and a blank" : suggestion(folded(key), known_));
  }
  return problems_->found.size() == before;
}

}  // namespace ibwarden::qos::yaml
