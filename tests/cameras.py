"""Network cameras on loopback, which show one JPEG for a while and then drop the connection."""

import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress

import cv2

RATE = 25


class Mjpeg(socketserver.StreamRequestHandler):
    """Motion JPEG over HTTP."""

    scheme = "http"

    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.0 200 OK\r\n")
        self.wfile.write(b"Content-Type: multipart/x-mixed-replace; boundary=cut\r\n\r\n")
        for _, jpeg in self.server.jpegs():
            head = f"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")


class Rtsp(socketserver.StreamRequestHandler):
    """RTP/JPEG (RFC 2435), interleaved in the RTSP connection."""

    scheme = "rtsp"

    def handle(self):
        while request := self.rfile.readline().decode():
            lines = iter(lambda: self.rfile.readline().decode().strip(), "")
            headers = dict(line.split(": ", 1) for line in lines)
            status, body = "200 OK", ""
            if request.startswith("DESCRIBE"):
                body = "v=0\r\ns=door\r\nm=video 0 RTP/AVP 26\r\na=control:0\r\n"
            elif "TCP" not in headers.get("Transport", "TCP"):
                status = "461 Unsupported Transport"
            reply = (
                f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\nSession: 1\r\n"
                f"Transport: RTP/AVP/TCP;interleaved=0-1\r\nContent-Length: {len(body)}\r\n\r\n"
            )
            self.wfile.write((reply + body).encode())
            if request.startswith("PLAY"):
                self.play()
                return

    def play(self):
        for number, (shape, jpeg) in enumerate(self.server.jpegs()):
            rtp = struct.pack(">BBHII", 0x80, 0x80 | 26, number, number * 90_000 // RATE, 1)
            picture = struct.pack(">IBBBB", 0, 1, 80, shape[1] // 8, shape[0] // 8)
            scan = jpeg[jpeg.index(b"\xff\xda") + 14 : -2]
            packet = rtp + picture + scan
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


class _Server(socketserver.ThreadingTCPServer):
    def jpegs(self):
        """The next connection's pictures, at their pace."""
        frame, seconds = next(self.scenes)
        _, jpeg = cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
        for _ in range(round(seconds * RATE)):
            yield frame.shape, jpeg.tobytes()
            time.sleep(1 / RATE)

    def finish_request(self, *request):
        with suppress(ConnectionError):
            super().finish_request(*request)


@contextmanager
def serving(handler, scenes=()):
    """The address of a camera that shows each (frame, seconds) to one connection."""
    with _Server(("127.0.0.1", 0), handler) as server:
        server.scenes = iter(scenes)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{handler.scheme}://admin:hunter2@127.0.0.1:{server.server_address[1]}/live"
        finally:
            server.shutdown()
