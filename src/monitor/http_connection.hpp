#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/buffers_suffix.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include <memory>

#include "ibwarden/monitor/server.hpp"

namespace ibwarden::monitor {

// One connection to the server: it reads one request, sends the reply, and closes.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  static std::shared_ptr<HttpConnection> serve(boost::asio::io_context& context,
                                               os::Descriptor socket, HttpHandler handler,
                                               const HttpLimits& limits);
  HttpConnection(boost::asio::io_context& context, HttpHandler handler, const HttpLimits& limits);

  bool is_open() const { return socket_.is_open(); }
  bool is_receiving() const { return !body_.empty(); }
  // The first piece of the body that it is receiving.
  const SharedText& body() const { return body_.front(); }
  void drop();

 private:
  void drop_after(std::chrono::seconds patience);
  HttpReply reply_to_request(boost::system::error_code error) const;
  void start_sending(HttpReply reply);
  void send_more();
  void await_hang_up();

  HttpHandler handler_;
  HttpLimits limits_;
  boost::asio::ip::tcp::socket socket_;
  boost::asio::steady_timer deadline_;
  boost::beast::flat_buffer input_;
  boost::beast::http::request_parser<boost::beast::http::empty_body> parser_;
  std::string header_;
  std::vector<SharedText> body_;  // sent from where it lies, without a copy
  boost::beast::buffers_suffix<std::vector<boost::asio::const_buffer>> unsent_;
};

}  // namespace ibwarden::monitor
