#include "http_connection.hpp"

#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include <limits>
#include <sstream>
#include <tuple>

namespace ibwarden::monitor {
namespace {

namespace http = boost::beast::http;

HttpReply bare_reply(http::status status) { return {.status = static_cast<int>(status)}; }

std::string header_of(const HttpReply& reply) {
  std::size_t length = 0;
  for (const SharedText& piece : reply.body) length += piece->size();
  http::response<http::empty_body> response(http::int_to_status(reply.status), 11);
  response.content_length(length);
  response.keep_alive(false);
  response.set(http::field::content_type, reply.content_type);
  response.set(http::field::allow, "GET, HEAD");
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  std::ostringstream text;
  text << response.base();
  return text.str();
}

}  // namespace

std::shared_ptr<HttpConnection> HttpConnection::serve(boost::asio::io_context& context,
                                                      os::Descriptor socket, HttpHandler handler,
                                                      const HttpLimits& limits) {
  auto client = std::make_shared<HttpConnection>(context, std::move(handler), limits);
  boost::system::error_code failure;
  // Asio uses the protocol only to open a socket, so v6 also serves for a caller on IPv4.
  if (client->socket_.assign(boost::asio::ip::tcp::v6(), socket.get(), failure)) return client;
  socket.release();
  client->drop_after(limits.idle_asking);
  http::async_read_header(client->socket_, client->input_, client->parser_,
                          [client](boost::system::error_code error, std::size_t) {
                            const bool has_left =
                                error == http::error::end_of_stream || !client->is_open();
                            if (has_left) return client->drop();
                            client->start_sending(client->reply_to_request(error));
                          });
  return client;
}

HttpConnection::HttpConnection(boost::asio::io_context& context, HttpHandler handler,
                               const HttpLimits& limits)
    : handler_(std::move(handler)), limits_(limits), socket_(context), deadline_(context) {
  parser_.header_limit(limits.request_bytes);
  parser_.body_limit(std::numeric_limits<std::uint64_t>::max());  // a body is never read
}

void HttpConnection::drop() {
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  deadline_.cancel();
  body_.clear();
}

void HttpConnection::drop_after(std::chrono::seconds patience) {
  deadline_.expires_after(patience);
  deadline_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
    if (!cancelled) self->drop();
  });
}

HttpReply HttpConnection::reply_to_request(boost::system::error_code error) const {
  if (error == http::error::header_limit) {
    return bare_reply(http::status::request_header_fields_too_large);
  }
  if (error) return bare_reply(http::status::bad_request);
  const auto& request = parser_.get();
  if (request.method() != http::verb::get && request.method() != http::verb::head) {
    return bare_reply(http::status::method_not_allowed);
  }
  try {
    return handler_(std::string(request.target().substr(0, request.target().find('?'))));
  } catch (const std::exception&) {
    return bare_reply(http::status::internal_server_error);
  }
}

void HttpConnection::start_sending(HttpReply reply) {
  header_ = header_of(reply);
  if (parser_.get().method() != http::verb::head) body_ = std::move(reply.body);
  std::vector<boost::asio::const_buffer> pieces{boost::asio::buffer(header_)};
  for (const SharedText& piece : body_) pieces.emplace_back(piece->data(), piece->size());
  unsent_ = decltype(unsent_)(pieces);
  send_more();
}

void HttpConnection::send_more() {
  drop_after(limits_.idle_receiving);
  socket_.async_write_some(
      unsent_, [self = shared_from_this()](boost::system::error_code error, std::size_t sent) {
        if (error || !self->is_open()) return self->drop();
        self->unsent_.consume(sent);
        if (boost::asio::buffer_size(self->unsent_) > 0) return self->send_more();
        self->body_.clear();
        if (self->socket_.shutdown(boost::asio::socket_base::shutdown_send, error))
          return self->drop();
        self->drop_after(self->limits_.idle_asking);
        self->await_hang_up();
      });
}

// Closing a socket that has unread input would reset it, and the client could lose the reply.
void HttpConnection::await_hang_up() {
  input_.clear();
  socket_.async_read_some(input_.prepare(4096), [self = shared_from_this()](
                                                    boost::system::error_code error, std::size_t) {
    if (error) return self->drop();
    self->await_hang_up();
  });
}

}  // namespace ibwarden::monitor
