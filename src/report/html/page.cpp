#include "ibwarden/report/html.hpp"
#include "ibwarden/report/render.hpp"
#include "ibwarden/text/strings.hpp"
#include "markup.hpp"

namespace ibwarden::report {

void write_html(os::Output& out, const Report& report, const PageOptions& options) {
  out.print("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{}</title>\n",
            markup_escaped(report.title));
  if (options.reload_every) {
    out.print("<meta http-equiv=\"refresh\" content=\"{}\">\n", options.reload_every->count());
  }
  out.print("<p>{}</p>\n<pre>\n", markup_escaped(options.notice));
  const std::string plain = os::write_to_string(
      [&](os::Output& text) { write_text(text, report, {.every_place = options.every_place}); });
  for (const std::string_view line : text::split(plain, '\n')) {
    out.print("{}\n", markup_escaped(line));
  }
  out.print("</pre>\n<p>{}</p>\n</html>\n", markup_escaped(options.made_by));
}

}  // namespace ibwarden::report
