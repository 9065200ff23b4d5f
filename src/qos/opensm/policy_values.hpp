#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/qos/opensm/policy_file.hpp"
#include "policy_lexer.hpp"

namespace ibwarden::qos::opensm {

// Takes keywords, numbers, lists and names from qos-policy.conf. Whatever makes OpenSM discard the
// file throws Error.
class PolicyValues {
 public:
  PolicyValues(std::string file, std::string_view bytes, Surprises& surprises);

  bool at_end() const { return token_.kind == PolicyToken::Kind::end; }
  // Of the last token that was taken.
  FilePlace place() const { return {file_, taken_.line}; }

  // Each takes a keyword, node type or mark.
  bool accept(std::string_view word);
  void expect(std::string_view word);

  std::uint64_t number();
  Ranges ranges();
  // Without membership bits.
  Ranges pkeys();
  std::string name();
  std::vector<std::string> names();

  [[noreturn]] void unexpected(std::string_view wanted) const;
  [[noreturn]] void fail(std::string cause, std::string remedy) const;
  void say(Oddity kind, std::string message, std::string remedy);

 private:
  void take();
  Ranges ranges_as_written();
  std::string_view word_at(std::size_t offset) const;

  std::string file_;
  std::string_view bytes_;
  Surprises& surprises_;
  PolicyLexer lexer_;
  PolicyToken taken_;
  PolicyToken token_;
};

}  // namespace ibwarden::qos::opensm
