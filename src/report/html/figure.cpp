#include "figure.hpp"

#include "markup.hpp"

namespace ibwarden::report {

void begin_figure(os::Output& out, std::string_view kind, std::string_view title,
                  std::string_view caption) {
  out.print("<figure class=\"{}\">\n<figcaption><b>{}</b> <span>{}</span></figcaption>\n", kind,
            markup_escaped(title), markup_escaped(caption));
}

void end_figure(os::Output& out, const std::vector<LegendEntry>& legend) {
  out.write("<p class=\"legend\">");
  for (const auto& [swatch, meaning] : legend) {
    out.print("<span><i class=\"key-{}\"></i> {}</span>\n", swatch, markup_escaped(meaning));
  }
  out.write("</p>\n</figure>\n");
}

}  // namespace ibwarden::report
