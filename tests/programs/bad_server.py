"""bad_server.py deaf|hang|stall|FILE: serves on loopback; prints its port, then each request."""
import http.server
import socket
import sys
import time


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.path, flush=True)
        if sys.argv[1] == "hang":
            time.sleep(600)
        stalls = sys.argv[1] == "stall"
        body = b"x" if stalls else open(sys.argv[1], "rb").read()
        self.send_response(200)
        self.send_header("Content-Length", str(1 << 20 if stalls else len(body)))
        self.end_headers()
        self.wfile.write(body)
        if stalls:
            time.sleep(600)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if sys.argv[1] == "deaf":  # With its queue full, the kernel drops attempts to connect.
    server.socket.listen(0)
    filler = socket.create_connection(server.server_address)
    print(server.server_port, flush=True)
    time.sleep(600)
print(server.server_port, flush=True)
server.serve_forever()
