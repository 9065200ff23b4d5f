#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/policy.hpp"
#include "policy/yaml.hpp"

// Typed reading of a YAML tree. A bad value is noted and gives nothing, so that reading goes on
// and every problem is reported at once.
namespace ibwarden::qos::yaml {

struct Problems {
  std::string file;
  std::vector<Problem> found;

  void add(FilePlace where, std::string cause, std::string remedy);
  // In order of place.
  void throw_if_any();
};

// Lower case, with '_' for each '-' and blank: how keys and keywords are compared.
std::string folded(std::string_view word);
// "did you mean 'x'?", or else the list of what is known.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

// The value of one key, or one item of a list. It may be absent, and then gives nothing.
class Field {
 public:
  Field(Problems& problems, std::string key, const Value* value, FilePlace key_place = {});

  explicit operator bool() const { return value_ != nullptr; }
  const Value& value() const { return *value_; }
  const std::string& key() const { return key_; }
  const FilePlace& key_place() const { return key_place_; }
  FilePlace place() const;
  Problems& problems() const { return *problems_; }
  // The folded text of a scalar, or else "".
  std::string word() const;

  // Notes that the value is not `wanted`, such as "a number from 0 to 15".
  std::nullopt_t reject(std::string_view wanted) const;

  template <typename Parser>
  auto parsed(const Parser& parser, std::string_view wanted) const -> decltype(parser("")) {
    if (value_ == nullptr) return std::nullopt;
    const auto result = value_->is_scalar() ? parser(value_->text) : std::nullopt;
    return result ? result : reject(wanted);
  }

  std::optional<std::string> text() const;
  // `prefix` may stand before the digits, as in "SL3".
  std::optional<unsigned> number(unsigned least, unsigned most, std::string_view prefix = "") const;
  std::optional<unsigned> one_of(std::initializer_list<unsigned> allowed) const;
  std::optional<bool> flag() const;
  std::optional<double> percentage() const;  // from 0 to 1
  std::optional<std::chrono::nanoseconds> duration() const;
  std::optional<double> bit_rate() const;
  std::optional<std::uint64_t> size(std::uint64_t least, std::uint64_t most) const;
  std::vector<IdRange> ranges(std::uint64_t most) const;

  // The items of a list. Anything else is a list of one.
  std::vector<Field> items() const;
  // The same, as scalars split at commas.
  std::vector<Field> words() const;
  // The members of a map, with `<<` merged in. A repeated key is a problem.
  std::vector<Field> members() const;

 private:
  Problems* problems_;
  std::string key_;
  const Value* value_;
  std::shared_ptr<const Value> owned_;  // a piece of a scalar, which the tree does not hold
  FilePlace key_place_;
};

// A map with known keys: ask for each of them, then call refuse_unknown_keys().
class Section {
 public:
  // `what` is for messages, such as "a class".
  Section(const Field& field, std::string what);

  Field operator[](const std::string& key);
  // Takes out the members that `wanted` picks, so that they are not unknown.
  std::vector<Field> take(bool (*wanted)(const Field&));
  // Whether a key is absent, and no unknown key looks like a slip for it.
  bool lacks(const std::string& key) const;
  // Notes a problem for each unknown key. Returns true if there was none.
  bool refuse_unknown_keys() const;

 private:
  Problems* problems_;
  std::string what_;
  std::vector<Field> members_;
  std::vector<std::string> known_;
};

}  // namespace ibwarden::qos::yaml
