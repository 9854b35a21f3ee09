"""kill_sender.py URL NUMBER WHEN COMMAND...: kill a sender at its request of that number.

It runs with a relay to URL as its server. WHEN says what the server gets of that request:
  none   nothing
  half   the first half of its body
  whole  all of it
  late   all of it, but only after the command has run again, to its end
The status is 0 if it was killed, and 3 if it ended well with fewer requests.
"""
import http.client
import http.server
import os
import socket
import subprocess
import sys
import urllib.parse

url, number, when, command = sys.argv[1], int(sys.argv[2]), sys.argv[3], sys.argv[4:]
upstream = urllib.parse.urlsplit(url).netloc


def start(server):
    return subprocess.Popen(command, env={**os.environ, "OPROFILE_FLEET_SERVER": server})


class Relay(http.server.BaseHTTPRequestHandler):
    seen = 0

    def log_message(self, *arguments):
        pass

    def pass_on(self, body):
        connection = http.client.HTTPConnection(upstream, timeout=60)
        connection.request("POST", self.path, body, dict(self.headers))
        if len(body) < int(self.headers["Content-Length"]):
            connection.sock.shutdown(socket.SHUT_WR)
        answer = connection.getresponse()
        return answer.status, answer.read()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        Relay.seen += 1
        if Relay.seen < number:
            status, answer = self.pass_on(body)
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)
            return
        sender.kill()
        sender.wait()
        if when == "late" and start(url).wait():
            sys.exit("the second run failed")
        if when == "half":
            try:
                self.pass_on(body[:len(body) // 2])
            except (OSError, http.client.HTTPException):
                pass
        elif when != "none" and self.pass_on(body)[0] != 200:
            sys.exit("the server refused the request")


with http.server.HTTPServer(("127.0.0.1", 0), Relay) as relay:
    relay.timeout = 0.01
    sender = start(f"http://127.0.0.1:{relay.server_port}")
    while sender.poll() is None:
        relay.handle_request()
sys.exit(0 if Relay.seen == number else sender.returncode or 3)
