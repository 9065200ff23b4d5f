#include "markup.hpp"

#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {

std::string markup_escaped(std::string_view text) {
  const std::string shown = text::printable(text);
  std::string escaped;
  escaped.reserve(shown.size());
  for (std::string_view rest = shown; !rest.empty(); rest.remove_prefix(1)) {
    // U+FFFE and U+FFFF are valid UTF-8, but an XML parser stops at them.
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      rest.remove_prefix(2);
      escaped += rest.front() == '\xbe' ? R"(\xef\xbf\xbe)" : R"(\xef\xbf\xbf)";
      continue;
    }
    switch (rest.front()) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += rest.front();
    }
  }
  return escaped;
}

}  // namespace ibwarden::report
