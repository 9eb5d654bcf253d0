// Sources behind /vsicurl/, on a server that the test starts on loopback.
#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

constexpr const char* kHeader = "X-Ticket: valid";

/// Serves ranges of one file, one request at a time, to clients that send `kHeader`.
class FileServer {
 public:
  explicit FileServer(const std::string& path) {
    std::ostringstream contents;
    contents << std::ifstream(path, std::ios::binary).rdbuf();
    file_ = contents.str();
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 64) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) {
        answer(client);
      }
    });
  }
  FileServer(const FileServer&) = delete;
  FileServer& operator=(const FileServer&) = delete;
  ~FileServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  [[nodiscard]] std::string name() const {
    return "/vsicurl/http://127.0.0.1:" + std::to_string(port_) + "/in.tif";
  }
  [[nodiscard]] double share_sent() const { return static_cast<double>(sent_) / file_.size(); }
  [[nodiscard]] int requests() const { return requests_; }
  [[nodiscard]] int refusals() const { return refusals_; }

 private:
  void answer(int client) {
    std::string request;
    std::array<char, 4096> buffer{};
    while (request.find("\r\n\r\n") == std::string::npos) {
      const ssize_t count = recv(client, buffer.data(), buffer.size(), 0);
      if (count <= 0) return;
      request.append(buffer.data(), count);
    }
    ++requests_;
    const std::string reply = reply_to(request);
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  std::string reply_to(const std::string& request) {
    const auto head = [](const std::string& status, size_t length) {
      return "HTTP/1.1 " + status +
             "\r\nConnection: close\r\nContent-Length: " + std::to_string(length) + "\r\n\r\n";
    };
    if (request.find(kHeader) == std::string::npos) {
      ++refusals_;
      return head("403 Forbidden", 0);
    }
    if (request.find(" /in.tif ") == std::string::npos) return head("404 Not Found", 0);
    const size_t range = request.find("bytes=");
    if (range == std::string::npos) return head("200 OK", file_.size());

    const size_t first = std::stoull(request.substr(range + 6));
    const size_t last = std::stoull(request.substr(request.find('-', range) + 1));
    const std::string body = file_.substr(first, last + 1 - first);
    sent_ += body.size();
    return head("206 Partial Content\r\nContent-Range: bytes " + std::to_string(first) + "-" +
                    std::to_string(first + body.size() - 1) + "/" + std::to_string(file_.size()),
                body.size()) +
           body;
  }

  std::string file_;
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  int port_ = 0;
  std::atomic<size_t> sent_ = 0;
  std::atomic<int> requests_ = 0;
  std::atomic<int> refusals_ = 0;
  std::thread thread_;
};

class Remote : public GdalTest {
  Setting headers_{"GDAL_HTTP_HEADERS", kHeader};
  Setting no_listing_{"GDAL_DISABLE_READDIR_ON_OPEN", "EMPTY_DIR"};
  Setting no_proxy_{"GDAL_HTTP_PROXY", ""};
};

TEST_F(Remote, FetchesOnlyWhatIsNeededWithTheCallersHeaders) {
  const std::string source = write("in.tif", {.size = {3072, 3072}, .options = {"TILED=YES"}});
  const FileServer server(source);

  // With their halo, these four by one blocks touch 18 of the 144 tiles.
  const Rect window{1024, 1024, 256, 1024};
  const Dataset dataset = filtered("median,size=5", server.name());
  EXPECT_TRUE(same(read(filtered("median,size=5", source), window), read(dataset, window)));
  EXPECT_LT(server.share_sent(), 0.25);
  EXPECT_EQ(server.refusals(), 0);
}

TEST_F(Remote, ACopyTakesAboutAsFewRequestsAsGdalAlone) {
  const Setting threads("GDAL_NUM_THREADS", "16");
  for (const int bands : {1, 3}) {
    const std::string source =
        translate(write("in.tif", {.size = {3000, 2600}, .type = GDT_Byte, .bands = bands}),
                  {"-of", "COG", "-co", "COMPRESS=NONE", "-co", "BLOCKSIZE=256"})
            ->GetDescription();
    const FileServer plain(source);
    static_cast<void>(translate(plain.name()));
    const FileServer server(source);
    EXPECT_TRUE(same(filtered("max", source), translate("GPUFILTER:max:" + server.name())));
    EXPECT_LE(server.requests(), 3 * plain.requests()) << bands;
    EXPECT_LT(server.share_sent(), 1.1);
  }
}

}  // namespace
}  // namespace gpufilter::test
