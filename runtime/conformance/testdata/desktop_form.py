"""Serves a form on localhost:8443, and writes what the browser reports into the current directory."""
import http.server
import os
import ssl
import urllib.parse

PAGE = """<!doctype html><meta charset="utf-8"><title>Guest book</title>
<body style="margin: 0; padding: 24px 48px; height: 300vh; font: 20px sans-serif">
<h1>Guest book</h1>
<p>Welcome · Добро пожаловать · أهلاً وسهلاً · ようこそ · 欢迎 · 👋</p>
<form method="post" target="sink">
<input name="name" autocomplete="off" spellcheck="false" style="width: 600px; padding: 12px; font: inherit; border: 2px solid #888; background: #fff8dc">
</form>
<iframe name="sink" hidden></iframe>
<script>
let sent = Promise.resolve();
const tell = line => sent = sent.then(() => fetch("/events", {method: "POST", body: line + "\\n"}));
for (const type of ["mousedown", "mouseup", "dblclick", "contextmenu"])
  addEventListener(type, e => { tell(`${type} ${e.button} ${e.clientX},${e.clientY}`); if (type == "contextmenu") e.preventDefault(); });
addEventListener("wheel", e => tell(`wheel ${Math.sign(e.deltaX)},${Math.sign(e.deltaY)}`));
</script>"""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(PAGE)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/events":
            with open("events", "a") as events:
                events.write(body)
        else:
            with open("part", "w", encoding="utf-8") as part:
                part.write(urllib.parse.parse_qs(body, keep_blank_values=True)["name"][0])
            os.rename("part", "submitted")
        self.answer("")

    def answer(self, text):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


server = http.server.ThreadingHTTPServer(("127.0.0.1", 8443), Handler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("server.pem")
server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
open("listening", "w").close()
server.serve_forever()
